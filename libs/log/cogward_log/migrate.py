"""Brings the schema up to date. Each file in migrations/ runs once, in the order of the names."""

from importlib.resources import files

from cogward_log.database import Db, Pool
from cogward_proto.errors import RefusedError

_MIGRATIONS = {file.name: file for file in (files("cogward_log") / "migrations").iterdir()}


async def _applied(db: Db) -> set[str]:
    if await db.fetchval("select to_regclass('log.migrations')") is None:
        return set()
    return {row["name"] for row in await db.fetch("select name from log.migrations")}


async def pending(db: Db) -> list[str]:
    return sorted(_MIGRATIONS.keys() - await _applied(db))


async def migrate(pool: Pool) -> list[str]:
    """Apply all that is pending, or none of it. Several processes may call this at once."""
    async with pool.acquire() as db, db.transaction():
        await db.execute("select pg_advisory_xact_lock(2)")
        if newer := await _applied(db) - _MIGRATIONS.keys():
            message = f"this database is from a newer Cogward (it has {max(newer)}); upgrade Cogward"
            raise RefusedError("conflict", message)
        names = await pending(db)
        if names:
            await db.execute("create schema if not exists log")
            await db.execute("create table if not exists log.migrations (name text primary key)")
        for name in names:
            await db.execute(_MIGRATIONS[name].read_text("utf-8"), timeout=3600)
            await db.execute("insert into log.migrations values ($1)", name)
        return names
