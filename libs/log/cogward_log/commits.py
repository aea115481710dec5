"""Appending to run trees. Concurrent runs share commits."""

import asyncio
import contextvars
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import UUID

import asyncpg

from cogward_log.database import Db, Pool
from cogward_log.records import Draft, draft
from cogward_proto.callers import Caller
from cogward_proto.run_events import RunEvent
from cogward_telemetry import metrics

_COMMIT = "select runner.commit($1, $2)"
_MOST_TREES = 256
_LINGER = 0.1
_CROWD, _PASSES = 4, 5


class Head(NamedTuple):
    """What must still hold for a tree's events to go in."""

    run: UUID
    workspace: UUID
    version: int
    revision: int | None = None
    claims: bool = False  # It must be its thread's turn.


Outcome = tuple[bool, int]  # Whether the events went in, and the workspace's revision.


class Drafts(NamedTuple):
    events: Sequence[RunEvent]
    rows: list[Draft]


def drafts(events: Sequence[RunEvent], run: UUID, caller: Caller) -> Drafts:
    now = datetime.now(UTC)
    return Drafts(events, [draft(event, run, caller, now) for event in events])


async def commit(db: Db, trees: Sequence[tuple[Head, Drafts]]) -> list[Outcome]:
    heads = [(h.run, h.workspace, h.version, len(new.rows), h.revision, h.claims) for h, new in trees]
    revisions = await db.fetchval(_COMMIT, heads, [row for _, new in trees for row in new.rows])
    for (_, new), revision in zip(trees, revisions, strict=True) if metrics.collecting else ():
        if revision > 0:
            metrics.count(new.events)
    return [(revision > 0, abs(revision)) for revision in revisions or ()]


_Waiting = tuple[Head, Drafts, asyncio.Future[Outcome]]


class SharedCommits:
    """While one commit is on its way to the disk, the next gathers everything that arrives."""

    def __init__(self, pool: Pool) -> None:
        self.crowded = False  # Whether the last commit was shared by many.
        self._pool = pool
        self._waiting: list[_Waiting] = []
        self._writer: asyncio.Task[None] | None = None
        self._idle: asyncio.Future[None] | None = None

    def commit(self, head: Head, events: Drafts) -> asyncio.Future[Outcome]:
        """If this raises, the events may or may not be in the log."""
        future: asyncio.Future[Outcome] = asyncio.Future()
        self._waiting.append((head, events, future))
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_all(), context=contextvars.Context())
            self._linger(self._writer)
        self._wake()
        return future

    def _wake(self) -> None:
        if self._idle and not self._idle.done():
            self._idle.set_result(None)

    def _linger(self, writer: asyncio.Task[None]) -> None:
        """A writer that is woken with nothing to write gives its connection back."""
        if not writer.done():
            self._wake()
            asyncio.get_running_loop().call_later(_LINGER, self._linger, writer)

    async def _write_all(self) -> None:
        """It keeps one connection while runs keep it busy: a trip through the pool costs a third of a commit."""
        try:
            while self._waiting:
                batch = self._take()
                try:
                    async with self._pool.acquire(timeout=10) as db:
                        while batch:
                            await _write(db, batch)
                            self.crowded = len(batch) >= _CROWD
                            batch = await self._next()
                except Exception as error:  # noqa: BLE001  Each waiting run gets the error.
                    metrics.COMMIT_ERRORS.inc()
                    for _, _, future in batch:
                        if not future.done():
                            future.set_exception(error)
        finally:
            self._writer = None

    async def _next(self) -> list[_Waiting]:
        """Under load, runs that are a few passes of the event loop behind are worth waiting for."""
        for _ in range(_PASSES * self.crowded):
            await asyncio.sleep(0)
        if not self._waiting:
            self._idle = asyncio.Future()
            await self._idle
        return self._take()

    def _take(self) -> list[_Waiting]:
        batch, later, runs = [], [], set[int]()
        for item in self._waiting:
            run = item[0].run.int
            if run in runs or len(runs) == _MOST_TREES:
                later.append(item)
            else:
                runs.add(run)
                batch.append(item)
        self._waiting = later
        return batch


async def _write(db: Db, batch: list[_Waiting]) -> None:
    began = time.monotonic()
    try:
        outcomes = await commit(db, [item[:2] for item in batch])
    except (asyncpg.DataError, asyncpg.IntegrityConstraintViolationError) as error:
        # One tree's events are at fault, and nothing went in. The others must not fail with it.
        for item in batch if len(batch) > 1 else ():
            await _write(db, [item])
        if not (future := batch[0][2]).done():
            future.set_exception(error)
        return
    if metrics.collecting:
        metrics.COMMITS.observe(time.monotonic() - began)
    for (_, _, future), outcome in zip(batch, outcomes, strict=True):
        if not future.done():
            future.set_result(outcome)


class LockedRun(NamedTuple):
    db: Db
    head: Head | None  # None once the run has ended.

    async def append(self, events: Sequence[RunEvent], caller: Caller) -> None:
        head = self.head
        if head is None or not (await commit(self.db, [(head, drafts(events, head.run, caller))]))[0][0]:
            raise RuntimeError("appended to a run that is not locked")


async def lock_run(db: Db, run: UUID) -> LockedRun:
    """Hold a stream's lock until the transaction ends, for one append by someone other than its runner."""
    row = await db.fetchrow("select * from runner.lock($1)", run)
    return LockedRun(db, Head(run, row["workspace"], row["version"]) if row else None)


@asynccontextmanager
async def locked_run(pool: Pool, run: UUID) -> AsyncIterator[LockedRun]:
    async with pool.acquire(timeout=10) as db, db.transaction():
        yield await lock_run(db, run)
