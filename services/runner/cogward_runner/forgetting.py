"""Forgetting an entry, a thread, or a deleted workspace's conversations."""

from typing import Any
from uuid import UUID

from cogward_log import records
from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction, change
from cogward_node.handlers import every, handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.catalog import tag_of
from cogward_proto.context import ERASE_NOTES, REMEMBER, NoteCalls
from cogward_proto.errors import RefusedError
from cogward_proto.run_events import CallDecided, CallRequested, RunEvent
from cogward_proto.threads import (
    FORGET_ENTRY,
    FORGET_THREAD,
    EntryForgotten,
    EntryRef,
    Erased,
    ReasoningKept,
    RunsForgotten,
    ThreadForgotten,
    ThreadRef,
    TurnRef,
    TurnsSummarised,
)
from cogward_proto.undo import DROP_COPIES, DropCopies
from cogward_runner.copies import turns_of, with_copies
from cogward_runner.replays import erasing as replays
from cogward_views import workspaces
from cogward_views.deletions import Deletions

_BATCH = 500  # Runs of a deleted workspace in one transaction.
# What models made after the event $3 of the turn $2: in the thread $1, and in the forks that hold that event.
_MADE_LATER = """where e.type = any($4) and e.id >= $3 and exists (select from log.contents where event = e.id)
    and e.stream = any(array(
        with recursive heirs(thread) as (
            select thread from runner.forks where source = $1 and (turn, entry) >= ($2, $3)
            union select f.thread from runner.forks f join heirs h on f.source = h.thread)
        select id from runner.runs where turn >= $2 and thread = any(array(select * from heirs) || $1)))"""
_TEXT_OF_RUNS = """select array(select e.id from log.events e
    where e.stream = any($1) and e.type <> $2 and exists (select from log.contents where event = e.id))"""


async def entry_in(db: Db, workspace: UUID, entry: int) -> Record[Any]:
    found = await records.read(db, "where e.id = $1 and e.workspace = $2", entry, workspace)
    if not found or not isinstance(found[0].event, RunEvent):
        raise RefusedError("not_found", "there is no such entry")
    return found[0]


def _refuse_unfinished(run: UUID | None) -> None:
    if run:
        raise RefusedError("conflict", f"run {run} has not ended; cancel it or let it end, then forget this")


async def _erase_elsewhere(node: Node, caller: Caller, among: list[Record[Any]]) -> None:
    """Other services' copies of what calls held. They go first, so that a service that is down cannot keep them."""
    calls = [record for record in among if isinstance(record.event, CallRequested)]
    if notes := [record.event.call for record in calls if record.event.tool == REMEMBER.name]:
        await node.bus.ask(ERASE_NOTES, caller, NoteCalls(notes))
    if calls:
        shard = (await workspaces.workspace(node.db, caller.here)).shard
        await node.bus.ask(DROP_COPIES, caller, DropCopies(list({record.stream for record in calls})), shard)


async def _made_later(tx: Transaction, thread: UUID, turn: int, event: int) -> list[Record[Any]]:
    """Summaries and reasoning. Runs' commits wait from here, and then find that the revision has moved."""
    await tx.hold_runs()
    return await records.read(
        tx.db, _MADE_LATER, thread, turn, event, [tag_of(TurnsSummarised), tag_of(ReasoningKept)]
    )


async def _made_from(tx: Transaction, tree: UUID, first: int, turns: list[TurnRef]) -> list[int]:
    """The summaries that stand for any of a tree's turns, and the reasoning of every step that saw one."""
    ((thread, turn),) = await tx.db.fetch("select thread, turn from runner.runs where id = $1", tree)
    later = await _made_later(tx, thread, turn, first)
    ends = [record.event.through.run for record in later if isinstance(record.event, TurnsSummarised)]
    # A summary's turn may be of an earlier run than its tree. A worker's turns are of no run in this table.
    earliest = await tx.db.fetchval(
        "select min(turn) from runner.runs where id = any($1)", [ref.run for ref in turns]
    )
    after = await tx.db.fetchval(
        "select array(select id from runner.runs where id = any($1) and turn > $2)", ends, earliest
    )

    def holds_one(record: Record[Any]) -> bool:
        if isinstance(record.event, ReasoningKept):
            return earliest is not None or record.stream == tree
        end: TurnRef = record.event.through
        return end.run in after or any(ref.run == end.run and ref.step <= end.step for ref in turns)

    return [record.id for record in later if holds_one(record)]


@handles(FORGET_ENTRY)
async def forget_entry(node: Node, caller: Caller, command: EntryRef) -> Erased:
    entry = await entry_in(node.db, caller.here, command.entry)
    _refuse_unfinished(await node.db.fetchval("select run from runner.leases where run = $1", entry.stream))
    stream = await records.read_stream(node.db, entry.stream)
    doomed = with_copies(entry, stream)
    await _erase_elsewhere(node, caller, doomed)
    erased = {record.id for record in doomed if getattr(record.event, "content", None) is not None}
    if erased:
        await replays.stop(node, caller, [entry.stream])
        async with change(node.db, caller) as tx:
            erased.update(await replays.text_made_from(tx, [entry.stream]))
            if turns := turns_of(doomed, stream):
                erased.update(await _made_from(tx, entry.stream, doomed[0].id, turns))
            await tx.erase(list(erased))
            await tx.append(EntryForgotten(run=entry.stream, entry=entry.id, erased=sorted(erased)))
    return Erased(len(erased))


async def _erase_runs(tx: Transaction, runs: list[UUID]) -> int:
    events = await tx.db.fetchval(_TEXT_OF_RUNS, runs, tag_of(CallDecided))
    await tx.erase(events)
    return len(events)


@handles(FORGET_THREAD)
async def forget_thread(node: Node, caller: Caller, command: ThreadRef) -> Erased:
    thread, unfinished = command.thread, "select run from runner.leases where thread = $1"
    of_thread = "select array(select id from runner.runs where thread = $1 and workspace = $2)"
    _refuse_unfinished(await node.db.fetchval(unfinished, thread))
    runs = await node.db.fetchval(of_thread, thread, caller.here)
    calls = await records.read(
        node.db, "where e.stream = any($1) and e.type = $2", runs, tag_of(CallRequested)
    )
    await _erase_elsewhere(node, caller, calls)
    await replays.stop(node, caller, runs)
    async with change(node.db, caller) as tx:
        erased = await _erase_runs(tx, runs)
        in_forks = {record.id for record in await _made_later(tx, thread, 0, 0)}
        derived = list(in_forks.union(await replays.text_made_from(tx, runs)))
        if len(await tx.db.fetchval(of_thread, thread, caller.here)) != len(runs):
            raise RefusedError("conflict", "a message has just come to this thread; try again")
        _refuse_unfinished(await tx.db.fetchval(unfinished, thread))
        await tx.erase(derived)
        await tx.append(ThreadForgotten(thread=thread, erased=erased + len(derived)))
    return Erased(erased + len(derived))


async def _clear(node: Node, workspace: UUID) -> bool:
    if await node.db.fetchval("select everything from runner.forgettings where workspace = $1", workspace):
        return True
    if await node.db.fetchval("select exists (select from runner.leases where workspace = $1)", workspace):
        return False  # Its runs are being cancelled, which adds to their text.
    page = "select id, turn from runner.runs where workspace = $1 and turn > $2 order by turn limit $3"
    through: int | None = 0
    while through is not None:
        async with change(node.db, Caller(workspace=workspace)) as tx:
            runs = await tx.db.fetch(page, workspace, through, _BATCH)
            through = runs[-1]["turn"] if len(runs) == _BATCH else None
            await tx.append(
                RunsForgotten(erased=await _erase_runs(tx, [run["id"] for run in runs]), through=through)
            )
    return True


@every(1)
async def forget_deleted_workspaces(node: Node) -> None:
    await node.part(Deletions).sweep(_clear)


async def _mark(db: Db, record: Record[Any], *, everything: bool = False) -> None:
    await db.execute(
        """insert into runner.forgettings values ($1, $2, $3)
        on conflict (workspace) do update set last_event = $2, everything = $3""",
        record.workspace, record.id, everything,
    )  # fmt: skip


@projects(EntryForgotten)
async def _entry_forgotten(db: Db, record: Record[EntryForgotten]) -> None:
    await _mark(db, record)


@projects(ThreadForgotten)
async def _thread_forgotten(db: Db, record: Record[ThreadForgotten]) -> None:
    await _mark(db, record)
    await db.execute(
        "with cut as (delete from runner.forks where thread = $1) delete from runner.threads where id = $1",
        record.event.thread,
    )


@projects(RunsForgotten)
async def _runs_forgotten(db: Db, record: Record[RunsForgotten]) -> None:
    await _mark(db, record, everything=record.event.through is None)
    await db.execute("delete from runner.threads where workspace = $1", record.workspace)
