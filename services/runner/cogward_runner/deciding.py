"""Asks policy about calls, and commits its decisions together with the starts that they allow."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import msgspec

from cogward_boundaries.redaction import redact_json
from cogward_proto import run_events as ev
from cogward_proto.calls import Outcome
from cogward_proto.decisions import DECIDE, Decide, Decision, Decisions, Proposal, Taint
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Text, new_id
from cogward_proto.tools import Effect, Tool
from cogward_runner.dispatch import Dispatcher
from cogward_runner.lease import Lease
from cogward_runner.prompting import taint_of
from cogward_views import agents
from cogward_views.toolsets import toolset
from cogward_views.trees import OpenCall, OpenRun, Tree, clear_to_start

_UNDECIDED = Decision(action="DENY", rule="undecided", reason="policy could not decide", boundary=True)
_NOT_APPROVED = {
    "rejected": "A person rejected this call, so it did not run.",
    "expired": "Nobody approved this call in time, so it did not run.",
    "closed": "This call's approval was closed, so it did not run.",
}


async def _ask(lease: Lease, run: OpenRun, calls: Sequence[OpenCall], taint: Taint) -> Decisions:
    proposals = [Proposal(call.id, call.tool, call.arguments or "", call.approved) for call in calls]
    request = Decide(revision=lease.revision, calls=proposals, taint=taint, chain=run.chain)
    try:
        return await lease.node.bus.ask(
            DECIDE, msgspec.structs.replace(lease.caller, agent=run.agent), request
        )
    except RefusedError:
        return Decisions(lease.revision, [_UNDECIDED] * len(calls))


def _finished(call: OpenCall, outcome: Outcome, text: str) -> ev.CallFinished:
    return ev.CallFinished(
        run=call.run, call=call.id, tool=call.tool, outcome=outcome, content=ev.Output(text)
    )


def _given_up(call: OpenCall) -> ev.CallFinished | None:
    """The result of a call that is not worth deciding."""
    if call.answer and call.answer.answer != "approved":
        note = f" They said: {call.answer.content.text}" if call.answer.content else ""
        return _finished(call, "rejected", _NOT_APPROVED[call.answer.answer] + note)
    if call.arguments is None:
        return _finished(call, "cancelled", "This call was forgotten before it ran.")
    return None


async def decide(
    dispatcher: Dispatcher, run: OpenRun, calls: list[OpenCall], reply: Sequence[ev.RunEvent] = ()
) -> None:
    """Decide calls that are due, or those of a reply, which is committed along with its decisions."""
    lease, tree = dispatcher.lease, dispatcher.lease.tree
    if results := [result for call in calls if (result := _given_up(call))]:
        await lease.commit(results, still=lambda: all(map(tree.is_open, calls)))
        return
    known, calls = (
        calls,
        calls or [OpenCall.of(event) for event in reply if isinstance(event, ev.CallRequested)],
    )
    clear = set(clear_to_start(calls))

    def still(tainted: bool) -> bool:
        return tree.tainted == tainted and run.id in tree.runs and all(map(tree.is_open, known))

    while still(tainted := tree.tainted):
        taint = await taint_of(lease)
        answer = await _ask(lease, run, calls, taint)
        definitions = await lease.definitions(answer.revision)
        if definitions.revision != answer.revision:
            continue
        tools = await toolset(definitions, run.agent)
        events = list(reply)
        for call, decision in zip(calls, answer.decisions, strict=True):
            if decision.action != "ALLOW" or call in clear:  # The others are decided again in their turn.
                more = await _consequences(dispatcher, run, call, tools.get(call.tool), decision, taint)
                unworkable = decision.action == "PROMPT" and isinstance(more[-1], ev.CallFinished)
                if call in clear or not unworkable:  # An earlier call may yet make what its preview lacks.
                    events += more
        if await lease.commit(events, revision=answer.revision, still=partial(still, tainted)):
            return


async def _consequences(
    dispatcher: Dispatcher,
    run: OpenRun,
    call: OpenCall,
    tool: Tool[Any] | None,
    decision: Decision,
    taint: Taint,
) -> list[ev.RunEvent]:
    decided = ev.CallDecided(
        run=run.id,
        call=call.id,
        tool=call.tool,
        action=decision.action,
        rule=decision.rule,
        reason=decision.reason,
        agent=run.agent,
        risk=decision.risk,
        boundary=decision.boundary,
        effects=decision.effects,
        taint=taint,
        server=tool.server if tool else None,
        original=tool.original if tool else None,
        target=dict(tool.target) if tool else {},
        approval=call.approval.approval if call.approval and call.approved == decision.digest else None,
        content=ev.AuditText(redact_json(decision.arguments, fields=True)),
    )
    if decision.action == "DENY" or tool is None or decision.arguments is None:
        return [decided, _finished(call, "denied", f"Denied: {decision.reason}. {decision.detail}".rstrip())]
    if decision.action == "PROMPT":
        return [decided, await _request_approval(dispatcher, run, call, tool, decision)]
    try:
        start = await dispatcher.prepare(run, call, tool, decision)
    except RefusedError as error:
        return [decided, _finished(call, "error", f"It did not run: {error.message}")]
    events: list[ev.RunEvent] = [msgspec.structs.replace(decided, start=start)]
    if Effect.DELEGATES in tool.effects:
        worker = agents.pick(
            (await dispatcher.lease.definitions()).agents.values(), decision.arguments["agent"]
        )
        events.append(
            ev.Delegated(
                run=call.id, parent=run.id, agent=worker.id, content=Text(decision.arguments["task"])
            )
        )
    return events


async def _request_approval(
    dispatcher: Dispatcher, run: OpenRun, call: OpenCall, tool: Tool[Any], decision: Decision
) -> ev.RunEvent:
    try:
        preview = await dispatcher.preview(run, call, tool, decision)
    except RefusedError as error:  # It could not work, so nobody is asked.
        return _finished(call, "error", error.message)
    if preview.relinked is not None:
        return dispatcher.reset(call, "relinked", preview.relinked)
    expiry = timedelta(seconds=dispatcher.lease.node.settings.approvals.expiry)
    return ev.ApprovalRequested(
        run=run.id,
        call=call.id,
        approval=new_id(),
        tool=call.tool,
        rule=decision.rule,
        reason=decision.reason,
        expires_at=datetime.now(UTC) + expiry,
        agent=run.agent,
        risk=decision.risk,
        approvers=decision.approvers,
        content=ev.Reviewed(decision.arguments or {}, decision.digest, preview.diff, preview.base),
    )


async def stop_revoked(lease: Lease) -> None:
    """Close the calls, started or waiting for a person, that policy would now deny."""
    tree = lease.tree
    for run in list(tree.runs.values()):
        calls = [
            call
            for call in run.calls.values()
            if (call.started or call.waiting) and call.arguments is not None
        ]
        answer = await _ask(lease, run, calls, "none") if calls else None
        for call, decision in zip(calls, answer.decisions if answer else (), strict=True):
            if decision.action == "DENY" and decision != _UNDECIDED:
                await lease.commit_derived(partial(_revoked, tree, call, decision.reason))


def _revoked(tree: Tree, call: OpenCall, reason: str) -> Iterable[ev.RunEvent]:
    return tree.closing(filter(tree.is_open, [call]), "cancelled", f"It is no longer allowed: {reason}.")
