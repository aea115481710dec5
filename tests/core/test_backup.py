import os
import subprocess

import pytest

from harness.model import call
from harness.server import COGWARD, Server
from harness.tables import read_models


@pytest.fixture(scope="module")
def backed_up(start_server, model):
    server = start_server()
    server.kept = server.workspace(attached=False)
    server.api.approve_all(
        server.kept.start(model.script(call("write_file", path="d/kept.txt", content="kept")))
    )
    (server.data / "workspaces" / server.kept.id / "link").symlink_to(server.config)
    server.attached = server.workspace()
    server.open_run = server.attached.run(model.script(call("write_file", path="once", content="x")))
    server.cli("backup", server.folder / "backup.tar.gz")
    return server


@pytest.fixture
def fresh(tmp_path, model, backed_up):
    server = Server(tmp_path, model)
    server.config.write_text(backed_up.config.read_text())
    yield server
    server.stop()


def test_a_restored_install_is_whole_verifies_and_repeats_no_open_call(backed_up, fresh, model):
    before = read_models(backed_up)
    backed_up.api.approve_all(backed_up.open_run)
    (backed_up.attached.root / "once").unlink()

    fresh.cli("restore", backed_up.folder / "backup.tar.gz")
    api = fresh.start().api

    assert api.post("/audit/verify")["key"] == (backed_up.data / "audit.pub").read_text().strip()
    assert api.post("/audit/verify")["ok"]
    assert api.wait(backed_up.open_run)["status"] == "cancelled"
    assert api.get("/approvals", status="pending")["items"] == []
    assert not (backed_up.attached.root / "once").exists()
    assert (fresh.data / "workspaces" / backed_up.kept.id / "link").is_symlink()
    api.post(
        f"{backed_up.kept.path}/runs",
        {"input": (prompt := model.script(call("read_file", path="d/kept.txt")))},
        wait=30,
    )
    assert model.results(prompt) == ["kept"]
    assert {row for row in before if row[0].startswith("registry.")} <= set(read_models(fresh))


def test_one_part_of_a_whole_backup_is_restored_alone(backed_up, fresh):
    fresh.cli("restore", backed_up.folder / "backup.tar.gz", "--only", "files")

    assert (fresh.data / "workspaces" / backed_up.kept.id / "d/kept.txt").read_text() == "kept"
    assert {path.name for path in fresh.data.iterdir()} == {"lock", "workspaces", "undo"}


@pytest.mark.parametrize("command", ["backup", "restore"])
def test_a_pod_that_holds_no_files_does_not_claim_to_have_kept_them(backed_up, fresh, command):
    fresh.config.write_text("database_url: postgresql:///none\nsandboxes: {kubernetes: {namespace: cogward}}")

    done = fresh.cli(command, backed_up.folder / "backup.tar.gz", expect=2)

    assert "--only files in each executor's pod" in done.stderr


def test_a_restore_never_overwrites_an_install(backed_up):
    assert "already" in backed_up.cli("restore", backed_up.folder / "backup.tar.gz", expect=6).stderr


@pytest.mark.parametrize("cut", [10, 2000])
def test_a_damaged_backup_restores_nothing(backed_up, fresh, tmp_path, cut):
    (tmp_path / "cut").write_bytes((backed_up.folder / "backup.tar.gz").read_bytes()[:-cut])

    assert "not a whole Cogward backup" in fresh.cli("restore", tmp_path / "cut", expect=2).stderr
    assert [path.name for path in fresh.data.iterdir()] == ["lock"]


def test_what_cannot_be_read_is_named_and_the_rest_is_kept(fresh, tmp_path):
    files, target = tmp_path / "old/workspaces/one", tmp_path / "some.tar.gz"
    (files / "shut").mkdir(parents=True)
    (files / "deep").joinpath(*"d" * 210).mkdir(parents=True)
    for name in ("a.txt", "locked", "shut/inside", "z.txt"):
        (files / name).write_text(name)
    for name in ("locked", "shut"):
        (files / name).chmod(0)
    # Root reads anything, unless it gives up the capabilities for that.
    plainly = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    command = [*plainly, *COGWARD, "backup", target, "--only", "files", "--data", tmp_path / "old"]

    done = subprocess.run(command, env=fresh.env, capture_output=True, text=True, check=False)
    (files / "shut").chmod(0o700)
    restored = fresh.cli("restore", target)

    assert done.returncode == 8, done.stderr
    for said in (done.stderr, restored.stderr):
        assert "lacks 3 path(s)" in said and "one/locked: Permission denied" in said and "one/shut: " in said
    assert {path.name for path in (fresh.data / "workspaces/one").iterdir()} == {"a.txt", "deep", "z.txt"}
    assert (fresh.data / "workspaces/one/z.txt").read_text() == "z.txt"


@pytest.mark.slow
def test_a_restore_ends_more_waiting_runs_than_postgres_has_room_to_lock(start_server, fresh, model):
    server, copies = start_server(), 16_000
    waiting = server.workspace().run(model.script(call("write_file", path="a", content="x")))
    server.sql(
        """select runner.project(log.append(array(
            select row(c.id, e.workspace, e.actor, e.cause, e.at, e.type,
                replace(e.data::text, e.stream::text, c.id::text)::json, null, null, null)::log.draft
            from (select gen_random_uuid() as id from generate_series(1, $2)) c, log.events e
            where e.stream = $1 and e.type like 'run.%' order by c.id, e.id)))""",
        waiting["id"],
        copies,
    )
    server.cli("backup", server.folder / "backup.tar.gz")
    server.stop()

    fresh.cli("restore", server.folder / "backup.tar.gz")

    endings = fresh.start().sql("select ending, count(*) from runner.runs group by 1")
    assert dict(endings) == {"cancelled": copies + 1}
