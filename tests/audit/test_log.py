"""Promises 1 and 2, on a server whose database the tests edit as its superuser could."""

import asyncio
import json
from contextlib import contextmanager
from datetime import UTC, datetime

import asyncpg
import pytest

from cogward_log import chain, commits, records
from cogward_log.database import open_pool
from cogward_log.sequencer import seal
from cogward_log.transactions import change
from cogward_proto.callers import FIRST_ADMIN, SYSTEM, Caller
from cogward_proto.messages import new_id
from cogward_proto.run_events import RunClaimed, RunFinished, RunParked, RunQueued
from cogward_proto.workspaces import ConfigApplied
from harness.model import call
from harness.tables import read_models


@pytest.fixture(scope="module")
def own(start_server, model):
    server = start_server()
    workspace = server.workspace()
    workspace.add_agent("worker")
    task = model.script(call("write_file", path="a", content="x"))
    server.api.approve_all(
        workspace.start(model.script(call("delegate", agent="worker", task=task)), thread="t")
    )
    workspace.run(model.script(call("write_file", path="parked", content="x")), thread="t")
    workspace.start(model.script("Queued."), thread="t")
    server.written = workspace.root / "a"
    return server


@contextmanager
def tampered(server, *statements):
    tables = ("events", "contents", "seals")

    def run(*lines):
        server.sql(f"do $$ begin set local session_replication_role = replica; {'; '.join(lines)}; end $$")

    server.api.post("/audit/checkpoints")
    run(*(f"create table public.{table} as table log.{table}" for table in tables), *statements)
    try:
        yield
    finally:
        run(
            *(
                f"delete from log.{t}; insert into log.{t} table public.{t}; drop table public.{t}"
                for t in tables
            )
        )


@pytest.mark.parametrize(
    "statement",
    [
        "update log.events set type = 'x'",
        "delete from log.events",
        "truncate log.events",
        "delete from log.seals",
        "update log.contents set body = ''",
    ],
)
def test_the_database_refuses_to_change_the_log(own, statement):
    with pytest.raises(asyncpg.RaiseError, match="append-only"):
        own.sql(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "update log.events set actor = null where id = {id}",
        "delete from log.events where id = {id} - 1",
        """update log.events set id = -id where id in ({id}, {id} + 1);
        update log.events set id = 2 * {id} + 1 + id where id < 0""",
        "update log.contents set body = 'edited' where event = {id}",
        "delete from log.contents where event = {id}",
    ],
)
def test_verifying_names_the_first_bad_event(own, statement):
    ((id_,),) = own.sql("select min(id) from log.events where type = 'call.decided.v1'")

    with tampered(own, statement.format(id=id_)):
        found = own.api.post("/audit/verify")

    assert not found["ok"]
    assert f"event {id_} " in found["problem"]
    assert own.api.post("/audit/verify")["ok"]


def test_a_rewritten_chain_is_caught_by_a_checkpoint_live_and_offline(own, tmp_path):
    (tmp_path / "kept").write_text(own.cli("audit", "checkpoint").stdout)
    copies = (own.data / "checkpoints.jsonl").read_text()

    with tampered(own, "update log.events set actor = null", "delete from log.seals"):
        live = own.api.post("/audit/verify")
        (tmp_path / "export").write_bytes(own.api.http.get("/audit/export").content)
    (own.data / "checkpoints.jsonl").write_text(copies)

    assert "rewritten" in live["problem"]
    offline = own.cli("audit", "verify", tmp_path / "export", "--checkpoint", tmp_path / "kept", expect=1)
    assert "rewritten" in offline.stdout


def test_a_log_cut_short_is_caught_by_a_checkpoint(own):
    copies = (own.data / "checkpoints.jsonl").read_text()

    with tampered(
        own, "delete from log.events where id = (select max(id) from log.events)", "delete from log.seals"
    ):
        found = own.api.post("/audit/verify")
    (own.data / "checkpoints.jsonl").write_text(copies)

    assert "removed from the end" in found["problem"]


def test_rebuilding_gives_the_same_read_models_and_no_side_effect(own):
    before = read_models(own)
    own.written.unlink()
    own.sql("truncate runner.threads, runner.spend_days")

    assert json.loads(own.cli("rebuild", "--json").stdout)["events"] > 20

    assert read_models(own) == before
    assert not own.written.exists()


async def test_no_reader_skips_an_event_that_commits_late(own):
    pool = await open_pool(own.database_url, 3)

    async def append(db, name):
        new = records.draft(ConfigApplied(digest=name), records.INSTALL, SYSTEM, datetime.now(UTC))
        return await db.fetchval("select (log.append($1))[1].id", [new])

    start = (await seal(pool)).last_event
    async with pool.acquire() as slow, slow.transaction():
        early = await append(slow, "slow")
        late = await append(pool, "quick")
        sealing = asyncio.create_task(seal(pool))
        await asyncio.wait([sealing], timeout=0.5)
        assert await records.follow(pool, start) == []
    sealed = await sealing

    assert [record.id for record in await records.follow(pool, start)] == [early, late]
    assert sealed.position == await pool.fetchval("select count(*) from log.events")
    assert sealed.head != chain.GENESIS
    await pool.close()


async def test_one_trees_bad_event_fails_no_other_in_its_commit(own):
    pool, workspace = await open_pool(own.database_url, 1), new_id()
    shared = commits.SharedCommits(pool)

    def commit(name):
        run = new_id()
        events = [RunQueued(thread=run, user=FIRST_ADMIN, thread_name=name), RunFinished(status="cancelled")]
        return shared.commit(
            commits.Head(run, workspace, 0), commits.drafts(events, run, Caller(workspace=workspace))
        )

    before, bad, after = await asyncio.gather(
        commit("a"), commit("\x00"), commit("b"), return_exceptions=True
    )

    assert before[0] and after[0]
    assert isinstance(bad, asyncpg.DataError)
    await pool.close()


async def test_a_commit_holds_only_at_the_version_and_the_revision_that_it_names(own):
    pool, run = await open_pool(own.database_url, 2), new_id()
    caller = Caller(
        workspace=await pool.fetchval("select id from registry.workspaces where name = 'default'")
    )
    shared = commits.SharedCommits(pool)

    def commit(events, version, revision=None):
        return shared.commit(
            commits.Head(run, caller.here, version, revision), commits.drafts(events, run, caller)
        )

    _, revision = await commit([RunQueued(thread=run, user=FIRST_ADMIN), RunClaimed(runner="old")], 0)
    await commit([RunClaimed(runner="new"), RunParked()], 2)
    async with change(pool, caller):
        pass
    finish = [RunFinished(status="cancelled")]

    assert await commit(finish, 2) == (False, revision + 1)
    assert await commit(finish, 4, revision) == (False, revision + 1)
    assert await commit(finish, 4, revision + 1) == (True, revision + 1)
    await pool.close()
