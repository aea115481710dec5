"""Makes every read model again from the log."""

from itertools import groupby

from cogward_log.database import Db, Pool
from cogward_log.projections import project
from cogward_log.records import INSTALL, read
from cogward_log.transactions import Transaction
from cogward_proto import catalog
from cogward_proto.callers import SYSTEM
from cogward_proto.run_events import RunEvent
from cogward_proto.subjects import SERVICES

_PAGE = 500


async def read_models(db: Db) -> list[str]:
    query = "select format('%I.%I', schemaname, tablename) from pg_tables where schemaname = any($1)"
    return sorted(row[0] for row in await db.fetch(query, SERVICES))


async def _replay(db: Db, after: int, upto: int, of_runs: bool) -> None:
    if of_runs:
        events = "array(select e from log.events e where id > $1 and id <= $2 order by id)"
        await db.execute(f"select runner.project({events})", after, upto)
    else:
        for record in await read(db, "where e.id > $1 and e.id <= $2 order by e.id", after, upto):
            await project(db, record)


async def rebuild_in(db: Db) -> int:
    """In the caller's transaction, during which running services wait. Import every service first."""
    run_tags = {tag for tag, kind in catalog.events().items() if issubclass(kind, RunEvent)}
    count = after = 0
    await db.execute("set local enable_seqscan = off; set local plan_cache_mode = force_generic_plan")
    tx = Transaction(db, SYSTEM)
    await tx.revise(INSTALL)
    await tx.hold_runs()
    await db.execute("lock table log.events in exclusive mode")
    await db.execute(f"truncate {', '.join(await read_models(db))}")
    page = "select id, type from log.events where id > $1 order by id limit $2"
    while rows := await db.fetch(page, after, _PAGE):
        for of_runs, group in groupby(rows, key=lambda row: row["type"] in run_tags):
            upto = list(group)[-1]["id"]
            await _replay(db, after, upto, of_runs)
            after = upto
        count += len(rows)
    while await db.fetchval("select runner.count_spend($1)", after):
        pass
    return count


async def rebuild(pool: Pool) -> int:
    async with pool.acquire() as db, db.transaction():
        return await rebuild_in(db)
