"""A thread's history in the log, and the memory that its runs read."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any
from uuid import UUID, uuid5

from cogward_log import records
from cogward_log.database import Db
from cogward_log.records import Record
from cogward_proto.context import ListedDocument
from cogward_proto.errors import RefusedError
from cogward_proto.run_events import RunClaimed, RunEvent, RunFinished
from cogward_proto.threads import MemoryRead, RunMemory
from cogward_views.workspaces import as_id

LAST_TURN = 2**63 - 1
_HISTORY = """join runner.lineage($1, $2, coalesce((select turn from runner.runs where id = $3), $4)) r
    on e.stream = r.run and e.id <= r.entry order by r.turn, e.id"""
_READS = "where e.stream = $1 and e.type = 'memory.read.v1' order by e.id"


async def thread_id(db: Db, workspace: UUID, reference: str) -> UUID:
    """By name or id."""
    query = "select id from runner.threads where workspace = $1 and id = any($2)"
    if found := await db.fetchval(query, workspace, [uuid5(workspace, reference), as_id(reference)]):
        return UUID(str(found))
    raise RefusedError("not_found", f"there is no thread {reference!r} in this workspace")


async def last_forgetting(db: Db, workspace: UUID) -> int:
    return await db.fetchval("select last_event from runner.forgettings where workspace = $1", workspace) or 0


async def history(
    db: Db, thread: UUID, after_turn: int = 0, before_run: UUID | None = None
) -> list[Record[Any]]:
    """The events of a thread's runs, with those that it was forked from."""
    return await records.read(db, _HISTORY, thread, after_turn, before_run, LAST_TURN)


def events_of(run: UUID, found: Iterable[Record[Any]]) -> list[RunEvent]:
    """Those of one run in a tree, without its workers'."""
    return [record.event for record in found if getattr(record.event, "run", record.stream) == run]


def root_runs(found: list[Record[Any]]) -> Iterator[tuple[int, UUID, list[RunEvent]]]:
    """Each run's turn, id and own events. One that was cancelled in the queue was never part of the conversation."""
    for run, group in groupby(found, key=lambda record: record.stream):
        stream = list(group)
        events = events_of(run, stream)
        unheard = isinstance(events[-1], RunFinished) and not any(isinstance(e, RunClaimed) for e in events)
        yield stream[0].id, run, [] if unheard else events


async def versions_read(db: Db, read: MemoryRead) -> dict[str, int]:
    if read.base is None:
        return read.versions
    listings = (record.event for record in await records.read(db, _READS, read.base.tree))
    base = next(other for other in listings if other.digest == read.base.digest and other.base is None)
    return {path: version for path, version in (base.versions | read.versions).items() if version}


async def memory_of_run(db: Db, tree: UUID) -> list[RunMemory]:
    return [
        RunMemory(
            record.event.run,
            record.id,
            [ListedDocument(*read) for read in sorted((await versions_read(db, record.event)).items())],
        )
        for record in await records.read(db, _READS, tree)
    ]
