"""A new thread that goes on from an entry of another."""

from uuid import uuid5

from cogward_log.database import Db, one
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import transaction
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import new_id
from cogward_proto.runs import Thread
from cogward_proto.threads import FORK_THREAD, ForkThread, ThreadForked
from cogward_runner.forgetting import entry_in

_OBSTACLES = """select not exists (select from runner.threads where id = r.thread),
        exists (select from runner.leases l where l.thread = r.thread and l.turn < r.turn),
        exists (select from runner.runs where thread = $2) or exists (select from runner.threads where id = $2)
    from runner.runs r where r.id = $1"""


@handles(FORK_THREAD)
async def fork_thread(node: Node, caller: Caller, command: ForkThread) -> Thread:
    entry = await entry_in(node.db, caller.here, command.entry)
    thread = uuid5(caller.here, command.name) if command.name else new_id()
    async with transaction(node.db, caller) as tx:
        ((no_thread, queued, taken),) = await tx.db.fetch(_OBSTACLES, entry.stream, thread)
        if no_thread:
            raise RefusedError("invalid", "this entry is in no thread, so there is nothing to fork")
        if queued:
            raise RefusedError(
                "conflict", "this message is still queued behind another; fork it once it has started"
            )
        if taken:
            raise RefusedError(
                "conflict", f"the name {command.name!r} has been used for a thread; choose another"
            )
        await tx.append(ThreadForked(thread=thread, run=entry.stream, entry=entry.id, name=command.name))
        query = "select *, workspace as workspace_id, null as title from runner.threads where id = $1"
        made = await one(tx.db, Thread, query, thread)
    assert made
    return made


@projects(ThreadForked)
async def _forked(db: Db, record: Record[ThreadForked]) -> None:
    """Its title is the start of the message whose run it was forked in."""
    event = record.event
    await db.execute(
        """with fork as (insert into runner.forks select $1, thread, turn, $3 from runner.runs where id = $2
            returning turn)
        insert into runner.threads select $1, $4, $5, 0, turn, $6, $7, $7 from fork""",
        event.thread, event.run, event.entry, record.workspace, event.name, record.id, record.at,
    )  # fmt: skip
