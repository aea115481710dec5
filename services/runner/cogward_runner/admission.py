"""Accepting a message: once it is in the log, it is never lost."""

from uuid import UUID, uuid5

import asyncpg

from cogward_boundaries.redaction import redact
from cogward_log import commits
from cogward_log.commits import Head
from cogward_log.records import read
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing, Text, new_id
from cogward_proto.run_events import CallRequested, RunClaimed, RunEvent, RunQueued
from cogward_proto.runs import MAX_QUEUED, START_CALL, START_RUN, StartCall, StartRun
from cogward_runner.crew import Crew
from cogward_runner.dispatch import as_text
from cogward_runner.lease import shared_commits, wakefulness
from cogward_views.definitions import DefinitionsCache
from cogward_views.trees import fold
from cogward_views.workspaces import as_id


async def _thread(node: Node, workspace: UUID, command: StartRun) -> tuple[UUID, str | None]:
    if not command.thread:
        return command.run, None
    if id_ := as_id(command.thread):
        query = "select true from runner.threads where id = $1 and workspace = $2"
        if await node.db.fetchval(query, id_, workspace):
            return id_, None
    return uuid5(workspace, command.thread), command.thread


@handles(START_RUN)
async def start_run(node: Node, caller: Caller, command: StartRun) -> Nothing:
    thread, name = await _thread(node, caller.here, command)
    queued = RunQueued(
        thread=thread,
        thread_name=name,
        user=caller.person,
        token=caller.token,
        agent=await node.part(DefinitionsCache).orchestrator(caller.here),
        source=command.source,
        untrusted=command.untrusted,
        sampling=command.sampling,
        content=Text(redact(command.input)),
    )
    await _admit(node, caller, command.run, queued, [])
    return Nothing()


@handles(START_CALL)
async def start_call(node: Node, caller: Caller, command: StartCall) -> Nothing:
    agent = await node.part(DefinitionsCache).orchestrator(caller.here) if command.door else None
    queued = RunQueued(
        thread=command.run,
        user=caller.person,
        token=caller.token,
        agent=agent,
        kind="door" if command.door else "direct",
        source=command.source,
        untrusted=command.untrusted,
    )
    call = CallRequested(
        run=command.run, call=new_id(), tool=command.tool, content=as_text(command.arguments)
    )
    await _admit(node, caller, command.run, queued, [call], command.attachment)
    return Nothing()


async def _admit(
    node: Node,
    caller: Caller,
    run: UUID,
    queued: RunQueued,
    more: list[RunEvent],
    attachment: bytes | None = None,
) -> None:
    crew = node.part(Crew)
    at_once = queued.thread == run and crew.has_room(caller.here)  # Its thread is new, so it is free.
    if not at_once:
        await _check_queue(node, caller.here)
    events = [queued, *([RunClaimed(runner=node.bus.process)] if at_once else []), *more]
    node.part(wakefulness).extend()
    try:
        head = Head(run, caller.here, 0)
        accepted, revision = await node.part(shared_commits).commit(head, commits.drafts(events, run, caller))
    except asyncpg.UniqueViolationError:
        raise RefusedError("unavailable", "the run could not be stored; try again") from None
    if not accepted:
        await _check_same(node, run, queued)
    elif at_once and run not in crew.loops:
        crew.drive(fold(run, caller.here, events), revision, attachment)
    elif not at_once:
        await crew.claim_tree(fold(run, caller.here, events), attachment)


async def _check_queue(node: Node, workspace: UUID) -> None:
    query = "select count(*) from runner.leases where not parked and not started and workspace = $1"
    if await node.db.fetchval(query, workspace) >= MAX_QUEUED:
        raise RefusedError("busy", f"{MAX_QUEUED} runs are queued in this workspace; wait for some to end")


async def _check_same(node: Node, run: UUID, queued: RunQueued) -> None:
    (first,) = await read(node.db, "where e.stream = $1 order by e.id limit 1", run)
    if first.event.thread != queued.thread or (not first.erased and first.event.content != queued.content):
        raise RefusedError("conflict", "this Idempotency-Key was used for another message; use a new key")
