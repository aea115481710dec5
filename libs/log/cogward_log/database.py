"""Connections to Postgres, and rows as structs."""

from typing import Any, Protocol, TypeAlias, TypeVar

import asyncpg
import msgspec

T = TypeVar("T")
Pool: TypeAlias = "asyncpg.Pool[asyncpg.Record]"

# Postgres is away, or gave up on this transaction; the same work can be tried again.
PASSING_FAULTS = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.LockNotAvailableError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.PostgresIOError,
)


class Db(Protocol):
    """A pool, or one connection in a transaction."""

    async def execute(self, query: str, /, *args: Any) -> str: ...
    async def fetch(self, query: str, /, *args: Any) -> list[asyncpg.Record]: ...
    async def fetchrow(self, query: str, /, *args: Any) -> asyncpg.Record | None: ...
    async def fetchval(self, query: str, /, *args: Any) -> Any: ...


async def _prepare(connection: "asyncpg.Connection[asyncpg.Record]") -> None:
    await connection.set_type_codec(
        "jsonb",
        schema="pg_catalog",
        format="binary",
        encoder=lambda value: b"\x01" + msgspec.json.encode(value),
        decoder=lambda data: msgspec.json.decode(data[1:]),
    )


async def _keep(_: object) -> None:
    """No session state is used, and asyncpg's own reset costs a round trip on every query."""


async def open_pool(
    url: str, size: int, *, patient: bool = False, login: tuple[str, str] | None = None
) -> Pool:
    """A `patient` pool has no deadlines; it is for work on the whole log."""
    return await asyncpg.create_pool(
        url,
        user=login[0] if login else None,
        password=login[1] if login else None,
        min_size=0,
        max_size=size,
        init=_prepare,
        reset=_keep,
        timeout=10,
        command_timeout=None if patient else 30,
        max_inactive_connection_lifetime=20,
        server_settings={
            "application_name": "cogward",
            "jit": "off",
            "timezone": "UTC",
            # A frozen process must not hold its locks for ever.
            "idle_in_transaction_session_timeout": "0" if patient else "8s",
        },
    )


async def many(db: Db, kind: type[T], query: str, *args: Any) -> list[T]:
    return [msgspec.convert(dict(row), kind) for row in await db.fetch(query, *args)]


async def one(db: Db, kind: type[T], query: str, *args: Any) -> T | None:
    row = await db.fetchrow(query, *args)
    return None if row is None else msgspec.convert(dict(row), kind)
