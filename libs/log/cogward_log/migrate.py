"""Brings the schema up to date. Each file in migrations/ runs once, in the order of the names."""

from importlib.resources import files

from cogward_log.database import Db, Pool
from cogward_log.roles import grant_roles
from cogward_proto.errors import RefusedError
from cogward_settings.keys import POSTGRES_LOGINS
from cogward_settings.settings import Settings

_MIGRATIONS = {file.name: file for file in (files("cogward_log") / "migrations").iterdir()}


async def _applied(db: Db) -> set[str]:
    if await db.fetchval("select to_regclass('log.migrations')") is None:
        return set()
    return {row["name"] for row in await db.fetch("select name from log.migrations")}


async def pending(db: Db) -> list[str]:
    return sorted(_MIGRATIONS.keys() - await _applied(db))


async def apply_migrations(db: Db, only: set[str] | None = None) -> list[str]:
    """In the caller's transaction. Several processes may do this at once."""
    await db.execute("select pg_advisory_xact_lock(2)")
    if newer := (await _applied(db) | (only or set())) - _MIGRATIONS.keys():
        raise RefusedError(
            "conflict", f"this database is from a newer Cogward (it has {max(newer)}); upgrade Cogward"
        )
    names = [name for name in await pending(db) if only is None or name in only]
    if names:
        await db.execute("create schema if not exists log")
        await db.execute("create table if not exists log.migrations (name text primary key)")
    for name in names:
        await db.execute(_MIGRATIONS[name].read_text("utf-8"))
        await db.execute("insert into log.migrations values ($1)", name)
    return names


async def migrate(pool: Pool, settings: Settings) -> list[str]:
    """Apply all that is pending, or none of it, and give the services' roles their rights."""
    passwords = {
        service: found for service, name in POSTGRES_LOGINS.items() if (found := settings.secret(name))
    }
    async with pool.acquire() as db, db.transaction():
        names = await apply_migrations(db)
        await grant_roles(db, passwords)
        return names
