"""Appending to the log outside run trees."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

import asyncpg
import msgspec

from cogward_log.database import Db, Pool
from cogward_log.projections import project
from cogward_log.records import INSTALL, Record, draft
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Event
from cogward_telemetry import metrics


@dataclass(frozen=True)
class Transaction:
    db: Db
    caller: Caller

    def within(self, workspace: UUID | None) -> "Transaction":
        return Transaction(self.db, msgspec.structs.replace(self.caller, workspace=workspace))

    async def append(self, event: Event, stream: UUID | None = None) -> int:
        """Append and project an event; by default to the stream of the caller's workspace."""
        new = draft(event, stream or self.caller.workspace or INSTALL, self.caller, datetime.now(UTC))
        id_: int = await self.db.fetchval("select (log.append($1))[1].id", [new])
        await project(self.db, Record(id_, new.at, new.stream, new.workspace, new.actor, new.cause, event))
        metrics.count([event])
        return id_

    async def erase(self, events: list[int]) -> None:
        """Erase the content of events. Append the event that records this in the same transaction."""
        await self.db.execute("delete from log.contents where event = any($1)", events)

    async def revise(self, scope: UUID) -> None:
        """Mark a workspace's definitions, or the install's, as changed, and wait for its other changes."""
        await self.db.execute(
            """insert into log.revisions as r values ($1, 1)
            on conflict (scope) do update set revision = r.revision + 1""",
            scope,
        )

    async def hold_runs(self) -> None:
        """Runs' commits wait from here until this transaction ends."""
        await self.db.execute("select pg_advisory_xact_lock(1)")


@asynccontextmanager
async def transaction(pool: Pool, caller: Caller) -> AsyncIterator[Transaction]:
    """For what no decision and no prompt depends on."""
    try:
        async with pool.acquire(timeout=10) as db, db.transaction():
            yield Transaction(db, caller)
    except (asyncpg.UniqueViolationError, asyncpg.ForeignKeyViolationError) as error:
        raise RefusedError("conflict", "someone changed this at the same time; try again") from error


@asynccontextmanager
async def change(pool: Pool, caller: Caller, scope: UUID | None = None) -> AsyncIterator[Transaction]:
    """A change of definitions: of the caller's workspace or, with none or with INSTALL, of all.

    Changes of one scope run one at a time. Calls decided before it are decided again.
    """
    async with transaction(pool, caller) as tx:
        await tx.revise(scope or caller.workspace or INSTALL)
        yield tx
