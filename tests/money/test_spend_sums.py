import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import combinations_with_replacement
from random import Random

import asyncpg
import pytest

from harness.api import eventually
from harness.model import Reply
from harness.tables import read_models

TODAY = datetime.now(UTC).date()
# A copy of one run as the product would have appended it some days ago.
BACKDATED = """select runner.project(log.append(array(
    select row(c.run, e.workspace, e.actor, e.cause, e.at - make_interval(days => c.days), e.type,
        replace(e.data::text, e.stream::text, c.run::text)::json, e.digest, t.salt, t.body)::log.draft
    from (select gen_random_uuid() as run, days from unnest($2::int[]) days) c,
        log.events e left join log.contents t on t.event = e.id
    where e.stream = $1 order by c.run, e.id)))"""
EMPTIED = "truncate runner.spend_counted, runner.spend_days, runner.spend_months, runner.spend_totals"


def await_the_count(server):
    eventually(lambda: not server.sql("select from runner.uncounted_spend()"))


@pytest.fixture(scope="module")
def spent(start_server, model):
    """Four workspaces have spent on some of the last 100 days, each less often than the one before."""
    server, chance = start_server(), Random(1)
    server.api.patch("/models/scripted", {"prices": {"input": 1.1, "output": 7}})
    server.runs = [
        server.workspace().run(model.script(Reply("Done.", usage=usage)))
        for usage in ((100, 10), (100, 10), (100, 10), None)
    ]
    for run, days in zip(server.runs, (90, 50, 20, 10), strict=True):
        server.sql(BACKDATED, run["id"], chance.sample(range(1, 100), days))
    return server


def reports(server):
    month = TODAY.replace(day=1)
    earlier = (month - timedelta(40)).replace(day=1)
    days = [earlier - timedelta(9), earlier, earlier + timedelta(9), month - timedelta(1), month, TODAY]
    return [
        server.api.get("/spend", by=by, since=str(since), until=str(until), limit=limit)
        for since, until in [*combinations_with_replacement(days, 2), ("0001-01-01", "9999-12-31")]
        for by, limit in ((["day", "model"], 1000), (["agent"], 2), (["team"], 10))
    ]


@pytest.mark.parametrize("part", [0, 0.5])
async def test_reports_and_budgets_are_the_same_however_far_the_count_lags(spent, part):
    def everything():
        return reports(spent), spent.api.get("/budgets"), read_models(spent)

    spent.api.put("/users/admin/budgets/month", {"tokens": 10**9})
    await asyncio.to_thread(await_the_count, spent)
    counted = await asyncio.to_thread(everything)
    db = await asyncpg.connect(spent.database_url)
    try:
        await db.execute(f"""begin; {EMPTIED}; select runner.count_spend((1 + max(id) * {part})::int) from log.events;
            commit; begin; select from runner.spend_counted for update""")  # Held, as by a replica at work.
        lagging = await asyncio.to_thread(everything)
    finally:
        await db.close()
    assert lagging == counted


def test_replicas_count_each_call_once_and_a_rebuild_agrees(spent):
    before = read_models(spent)
    spent.sql(EMPTIED)
    with ThreadPoolExecutor(4) as replicas:
        list(replicas.map(lambda n: spent.sql("select runner.count_spend($1)", n // 4 * 50), range(40)))
    assert read_models(spent) == before
    spent.cli("rebuild")
    assert not spent.sql("select from runner.uncounted_spend()")
    assert read_models(spent) == before


@pytest.mark.parametrize("by", [["workspace"], ["day", "agent"]])
def test_top_keeps_the_leading_groups_and_sums_the_others(spent, by):
    whole, top = (
        spent.api.get("/spend", by=by, since="2000-01-01", limit=1000, **more) for more in ({}, {"top": 2})
    )
    leaders = {run["workspace_id"] for run in spent.runs[:2]}
    kept = [row for row in top["items"] if not row["others"]]
    assert kept == [row for row in whole["items"] if row["workspace_id"] in leaders]
    assert {(row["workspace"], row["agent"]) for row in top["items"] if row["others"]} == {(None, None)}
    assert top["total"] == whole["total"]
    assert spent.api.get("/spend", by="day", top=1)["items"] == spent.api.get("/spend", by="day")["items"]
