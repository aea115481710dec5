"""Decides the recorded calls again under a draft, one stretch of the log at a time."""

import asyncio
from collections import Counter
from typing import Any
from uuid import UUID

import asyncpg
import msgspec

from cogward_boundaries.redaction import MARK
from cogward_log import records
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_policy.in_force import compiled, install_policy
from cogward_policy.past import DECIDED, Decided, Surroundings, arguments_of, days_ago, decided_of
from cogward_policy.rules.evaluator import Policies, evaluate
from cogward_policy.rules.facts import Facts
from cogward_policy.rules.policy import Ruling
from cogward_proto.callers import Caller
from cogward_proto.policy_trials import (
    MAX_CHANGES,
    SIMULATE_POLICY,
    ChangedCalls,
    ContinueSimulation,
    PastCall,
    Ruled,
    Simulation,
    SimulationStep,
)
from cogward_proto.tools import Tool

_STRETCH = 20_000  # Events of any kind.
_EXAMPLES, _EXAMPLE_LENGTH = 3, 300
_BETWEEN_PAUSES = 64  # Calls. Live decisions get their turn in each pause.
_COUNTS = ("changed", "unchanged", "boundary", "erased", "redacted")
# Large arguments come back empty, and are read one at a time if a rule needs them.
_CALLS = f"""
    select e.id, e.workspace, e.data, case when octet_length(c.body) > 2048 then '' else c.body end
    from log.events e left join log.contents c on c.event = e.id and c.event > $1 and c.event <= $2
    where e.id > $1 and e.id <= $2 and e.type = '{DECIDED}' and e.at >= $3 and ($4::uuid is null or e.workspace = $4)
"""
_MARK = MARK.encode()


def _tested(sides: tuple[Policies, Policies], tool: Tool[Any], decided: Decided) -> set[str]:
    policies = {policy for side in sides for policy in side if policy}
    return {name for policy in policies for name in policy.shortlist(tool, decided.effects).tested}


def _is_redacted(call: Facts, name: str) -> bool:
    values = (*call.values(name), *call.values(name.partition(".")[0])) if "." in name else call.values(name)
    return any(value is not None and MARK in value.text for value in values)


class _Tally:
    def __init__(self, node: Node, so_far: Simulation, against_record: bool) -> None:
        self._db, self._against_record = node.db, against_record
        self._counts = Counter({name: getattr(so_far, name) for name in (*_COUNTS, "outdated")})
        self._calls = Counter({(each.before, each.after): each.calls for each in so_far.changes})
        self._examples = {(each.before, each.after): list(each.examples) for each in so_far.changes}

    def count(self, outcome: str) -> None:
        self._counts[outcome] += 1

    async def compare(self, event: int, decided: Decided, now: Ruling, drafted: Ruling) -> None:
        self._counts["outdated"] += now.action != decided.action
        if self._against_record:  # It does not hold who was to approve.
            now = Ruling(decided.action, decided.rule, "", None, drafted.approvers)
        if (now.action, now.approvers) == (drafted.action, drafted.approvers):
            self._counts["unchanged"] += 1
            return
        self._counts["changed"] += 1
        before = Ruled(now.action, now.rule, () if self._against_record else now.approvers)
        key = (before, Ruled(drafted.action, drafted.rule, drafted.approvers))
        if key in self._calls or len(self._calls) < MAX_CHANGES:
            self._calls[key] += 1
            if len(examples := self._examples.setdefault(key, [])) < _EXAMPLES:
                examples.append(await self._example(event))

    async def _example(self, id_: int) -> PastCall:
        (record,) = await records.read(self._db, "where e.id = $1", id_)
        event = record.event
        text = msgspec.json.encode(event.content and event.content.arguments).decode()
        return PastCall(
            run_id=record.stream,
            call_id=event.call,
            workspace_id=record.workspace or records.INSTALL,
            at=record.at,
            tool=event.tool,
            arguments=text if len(text) <= _EXAMPLE_LENGTH else f"{text[:_EXAMPLE_LENGTH]}…",
        )

    def report(self, progress: float) -> Simulation:
        changes = [
            ChangedCalls(before=before, after=after, calls=calls, examples=self._examples[before, after])
            for (before, after), calls in self._calls.most_common()
        ]
        calls = sum(self._counts[name] for name in _COUNTS)
        return Simulation(calls=calls, changes=changes, progress=progress, done=progress >= 1, **self._counts)


async def _decide_again(
    node: Node, rows: list[asyncpg.Record], around: Surroundings, sides: dict[UUID, tuple[Policies, Policies]],
    tally: _Tally,
) -> None:  # fmt: skip
    for number, (event, workspace, data, small) in enumerate(rows):
        if number % _BETWEEN_PAUSES == 0:
            await asyncio.sleep(0)
        decided = decided_of(data)
        # No rule decides a person's own action, and an approved call was counted when it asked.
        if decided.agent is None or decided.approval is not None:
            continue
        if decided.boundary:
            tally.count("boundary")
            continue
        tool, both = around.known_tool(workspace, decided), sides[workspace]
        tool, body = tool or await around.find_tool(workspace, decided), small
        if body == b"" and _tested(both, tool, decided):
            body = await node.db.fetchval("select body from log.contents where event = $1", event)
        if body is None:
            tally.count("erased")
            continue
        place = around.settings[workspace].place
        call = Facts(tool, arguments_of(body) if body else {}, decided.effects, decided.taint, place)
        if _MARK in body and any(_is_redacted(call, name) for name in _tested(both, tool, decided)):
            tally.count("redacted")
        else:
            await tally.compare(event, decided, evaluate(both[0], call), evaluate(both[1], call))


async def _first_step(node: Node, workspace: UUID | None) -> SimulationStep:
    start = "(select min(turn) from runner.runs where $1::uuid is null or workspace = $1)"
    ((first, last),) = await node.db.fetch(f"select {start}, (select max(id) from log.events)", workspace)
    return SimulationStep(first=first or 0, reached=first or 0, last=last if first else 0)


@handles(SIMULATE_POLICY)
async def simulate_policy(node: Node, caller: Caller, command: ContinueSimulation) -> SimulationStep:
    asked, step = command.asked, command.step or await _first_step(node, caller.workspace)
    draft, install = await compiled(asked.text, asked.name), await install_policy(node.db)
    upto = min(step.reached + _STRETCH, step.last)
    rows = await node.db.fetch(_CALLS, step.reached, upto, days_ago(asked.days), caller.workspace)
    around = Surroundings(node)
    await around.load({row[1] for row in rows})
    sides = {
        id_: (Policies(install, own), Policies(install, draft) if caller.workspace else Policies(draft, own))
        for id_, (_, own) in around.settings.items()
    }
    tally = _Tally(node, step.so_far, asked.against == "record")
    await _decide_again(node, rows, around, sides, tally)
    progress = (upto - step.first) / (step.last - step.first) if upto < step.last else 1
    return msgspec.structs.replace(step, so_far=tally.report(progress), reached=upto)
