"""Gives committed events their gap-free positions and extends the chain, with no lock on appends."""

import asyncio
from typing import NamedTuple

from cogward_log import chain
from cogward_log.database import Db

_LEAVES = f"""select count(*), max(id), string_agg(leaf, '' order by id) from (
    select e.id, {chain.LEAF} as leaf from log.events e where id > $1 and id <= $2 order by id limit 1000) block"""
_WRITERS = """select array(select virtualtransaction from pg_locks
    where relation = 'log.events'::regclass and mode = 'RowExclusiveLock'
        and database = (select oid from pg_database where datname = current_database()))"""


class Seal(NamedTuple):
    position: int
    last_event: int
    head: bytes


async def last_seal(db: Db) -> Seal:
    row = await db.fetchrow("select position, last_event, head from log.seals order by position desc limit 1")
    return Seal(*row) if row else Seal(0, 0, chain.GENESIS)


async def _await_earlier_writers(db: Db) -> None:
    """A transaction locks log.events before it draws an id, so these hold every id still in doubt."""
    writers = set(await db.fetchval(_WRITERS))
    async with asyncio.timeout(30):
        while writers:
            await asyncio.sleep(0.005)
            writers.intersection_update(await db.fetchval(_WRITERS))


async def seal(db: Db) -> Seal:
    """Seal every event committed before this call. Replicas may race: a block has one winner."""
    newest: int = await db.fetchval("select coalesce(max(id), 0) from log.events")
    last = await last_seal(db)
    if last.last_event < newest:
        await _await_earlier_writers(db)
    while last.last_event < newest:
        ((count, last_event, leaves),) = await db.fetch(_LEAVES, last.last_event, newest)
        await db.execute(
            "insert into log.seals values ($1, $2, $3, $4, $5) on conflict do nothing",
            last.position + count, last_event, chain.extend(last.head, leaves), leaves, last.position,
        )  # fmt: skip
        last = await last_seal(db)
    return last
