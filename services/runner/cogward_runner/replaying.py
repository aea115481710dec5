"""Starting and cancelling a replay. Its id is its runs' thread, so they go one at a time and are timed fairly."""

from uuid import UUID, uuid5

import asyncpg

from cogward_boundaries.redaction import redact
from cogward_log import commits
from cogward_log.commits import Head
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing, Text
from cogward_proto.replays import (
    CANCEL_REPLAY,
    MAX_REPLAYING,
    START_REPLAY,
    ReplayBegun,
    ReplayRef,
    StartReplay,
)
from cogward_proto.run_events import RunEvent, RunQueued
from cogward_runner.cancelling import cancel
from cogward_runner.crew import Crew
from cogward_runner.replays.choosing import choose
from cogward_views import agents, models
from cogward_views.definitions import Definitions, DefinitionsCache
from cogward_views.toolsets import toolset

_UNFINISHED = "from runner.leases l join runner.replayed p using (run) where l.workspace = $1"
_EXISTS = "select exists (select from runner.replayed where replay = $1)"


async def _plan(definitions: Definitions, caller: Caller, command: StartReplay) -> dict[UUID, list[RunEvent]]:
    """Each run's first events."""
    asked, plan = command.asked, dict[UUID, list[RunEvent]]()
    agent = agents.pick(definitions.agents.values(), asked.agent) if asked.agent else definitions.orchestrator
    tools = await toolset(definitions, agent.id)
    for original, task, had in await choose(definitions.db, caller.here, agent, asked):
        run, model = uuid5(command.replay, str(original.run_id)), asked.model or original.model
        await definitions.read(models.route, model)
        queued = RunQueued(
            thread=command.replay,
            user=caller.person,
            token=caller.token,
            agent=agent.id,
            kind="replay",
            source="replay",
            content=task,
        )
        begun = ReplayBegun(
            run=run,
            original=original,
            model=model,
            new_role=asked.role is not None,
            lost_tools=sorted(had - tools.keys()),
            content=None if asked.role is None else Text(redact(asked.role)),
        )
        plan[run] = [queued, begun]
    return plan


async def _admit(node: Node, caller: Caller, command: StartReplay) -> None:
    """All runs or none; and none if the revision has moved, since a task may have been forgotten meanwhile."""
    definitions = await node.part(DefinitionsCache).current(caller.here)
    plan = await _plan(definitions, caller, command)
    if await node.db.fetchval(f"select count(*) {_UNFINISHED}", caller.here) + len(plan) > MAX_REPLAYING:
        full = f"a workspace replays at most {MAX_REPLAYING} runs at once"
        raise RefusedError("busy", f"{full}; wait for another replay to end, or cancel it")
    trees = [
        (Head(run, caller.here, 0, definitions.revision), commits.drafts(events, run, caller))
        for run, events in plan.items()
    ]
    try:
        await commits.commit(node.db, trees)
    except asyncpg.UniqueViolationError:
        return  # The same request came twice.


@handles(START_REPLAY)
async def start_replay(node: Node, caller: Caller, command: StartReplay) -> Nothing:
    attempts = 0
    while not await node.db.fetchval(_EXISTS, command.replay):
        if (attempts := attempts + 1) > 5:
            raise RefusedError("conflict", "the workspace keeps changing; try again")
        await _admit(node, caller, command)
    await node.part(Crew).claim_next_in(command.replay)
    return Nothing()


@handles(CANCEL_REPLAY)
async def cancel_replay(node: Node, caller: Caller, command: ReplayRef) -> Nothing:
    """The last run first, so that ending one starts no other."""
    query = f"select run {_UNFINISHED} and p.replay = $2 order by l.turn desc"
    for (run,) in await node.db.fetch(query, caller.here, command.replay):
        await cancel(node, caller.user, run)
    return Nothing()
