import os
import time

import pytest

from cogward_executor.undo.store import prune
from cogward_proto.undo import MAX_SAVED_FILE
from harness.gears import install_gear
from harness.model import call


def write(path, content):
    return call("write_file", path=path, content=content)


def tree(root):
    return {
        str(each.relative_to(root)): (each.lstat().st_mode, each.is_file() and each.read_bytes())
        for each in root.rglob("*")
    }


@pytest.fixture
def finished(workspace, model, api):
    return lambda *steps: api.approve_all(workspace.start(model.script(*steps)))


@pytest.fixture
def undo(api):
    def confirm(run, expect=None, **options):
        where = f"/runs/{run['id']}/undo"
        return api.post(where, {"digest": api.get(where)["digest"], **options}, expect=expect)

    return confirm


def states(api, run):
    return {file["path"]: file["state"] for file in api.get(f"/runs/{run['id']}/undo")["files"]}


def test_a_runs_file_tools_are_undone_and_the_undo_can_be_undone(workspace, fill, finished, undo, api):
    fill({"a": "one\n"})
    before = tree(workspace.root)
    run = finished(
        write("a", "two\n"), call("edit_file", path="a", old_text="two", new_text="3"), write("n/b", "")
    )
    after = tree(workspace.root)

    assert "-3\n+one\n" in api.get(f"/runs/{run['id']}/undo")["files"][0]["diff"]
    undone = undo(run)

    assert tree(workspace.root) == before
    assert set(states(api, run).values()) == {"undone"}
    undo(undone)
    assert tree(workspace.root) == after


def test_what_a_command_changed_is_undone(workspace, fill, finished, undo):
    script = "rm -r old link swap; mkdir swap new; echo 1 >swap/x; echo 2 >>a; chmod 700 b; ln -s a new/link; mv c d"
    fill({"a": "A", "b": "B", "c": b"\0\xff", "old/deep/x": "X", "swap": "S", "change.sh": script})
    (workspace.root / "link").symlink_to("a")
    before = tree(workspace.root)

    run = finished(call("execute_command", command="sh change.sh"))
    assert (workspace.root / "d").exists()
    undo(run)

    assert tree(workspace.root) == before


def test_what_a_gear_wrote_is_undone(workspace, fill, finished, undo):
    fill({"report.md": "old"})
    gear = install_gear(workspace, "echo new >output/report.md", "bash")

    run = finished(call(f"gear_{gear['name']}"))
    assert (workspace.root / "report.md").read_text() == "new\n"
    undo(run)

    assert (workspace.root / "report.md").read_text() == "old"


def test_forgetting_a_call_drops_the_copies_of_its_run(server, workspace, fill, finished, api):
    def is_copied():
        kept = (server.data / "undo" / workspace.id).glob("*/*")
        return any(b"private" in each.read_bytes() for each in kept)

    fill({"a": "private"})
    run = finished(call("execute_command", command="rm a"))
    assert is_copied()

    api.delete(f"/entries/{api.timeline(run, 'result')[0]['id']}")

    assert not is_copied()
    assert states(api, run) == {}


def test_a_file_that_has_changed_since_stops_the_undo(workspace, fill, finished, undo, api):
    run = finished(write("a", "agent"), write("b", "agent"))
    seen = api.get(f"/runs/{run['id']}/undo")
    fill({"a": "mine"})

    assert "a has changed" in undo(run, expect=409)["detail"]
    stale = api.post(f"/runs/{run['id']}/undo", {"digest": seen["digest"], "skip_changed": True}, expect=409)
    assert "since you saw the diff" in stale["detail"]
    assert (workspace.root / "b").exists()

    undo(run, skip_changed=True)
    assert [(each.name, each.read_text()) for each in workspace.root.iterdir()] == [("a", "mine")]


def test_a_persons_edit_in_the_middle_of_a_run_is_not_undone_with_it(workspace, fill, finished, api):
    def meanwhile(_):
        fill({"a": "agent, mine"})
        return call("edit_file", path="a", old_text="agent", new_text="again")

    assert states(api, finished(write("a", "agent"), meanwhile)) == {"a": "changed"}


def test_a_moved_file_of_which_there_is_no_copy_is_left_alone(workspace, fill, api):
    fill({"big": bytes(MAX_SAVED_FILE + 1)})

    moved = api.post(f"{workspace.path}/files/rename", {"path": "big", "to": "moved"})

    assert states(api, {"id": moved["run_id"]}) == {"big": "unsaved", "moved": "unsaved"}


def test_a_folder_that_was_moved_from_where_undo_does_not_look_is_left_alone(fill, finished, api):
    fill({".git/HEAD": "history"})

    run = finished(call("execute_command", command="mv .git backup"))

    assert states(api, run) == {".git/": "unsaved", "backup/": "unsaved", "backup/HEAD": "unsaved"}


def test_the_plan_names_what_stays_of_a_commit_and_an_install(workspace, fill, finished, undo, api):
    script = "touch .git/new; rm app; mkdir -p app/node_modules; touch app/node_modules/lib app/main"
    fill({".git/HEAD": "history", ".venv/old": "", "app": "a file", "change.sh": script})
    run = finished(call("execute_command", command="sh change.sh"))

    assert states(api, run) == {"app": "unsaved", "app/main": "ready", "app/node_modules/": "unsaved"}
    assert "changed in .git/ during this run" in api.get(f"/runs/{run['id']}/undo")["cannot_undo"][0]
    assert undo(run)["output"] == "Undid the changes to 1 path(s); left 2 as they are"
    assert [each.name for each in (workspace.root / "app").iterdir()] == ["node_modules"]


def test_a_run_that_has_not_ended_is_not_undone(workspace, model, undo, api):
    run = workspace.run(model.script(write("a", "")))

    assert "has not ended" in undo(run, expect=409)["detail"]
    api.approve_all(run)


@pytest.mark.slow
def test_the_cli_shows_the_diff_and_changes_nothing_unasked(server, workspace, finished):
    run = finished(write("a", "agent\n"))

    assert "-agent" in server.cli("undo", run["id"], expect=2).stdout
    assert (workspace.root / "a").exists()
    assert "This cannot undo" in server.cli("undo", run["id"], "--yes").stdout
    assert not (workspace.root / "a").exists()


@pytest.mark.parametrize(("most", "kept"), [(250, ["0", "1"]), (10_000, ["0", "1", "2"])])
def test_copies_are_bounded_in_size_and_age(tmp_path, most, kept):
    for days in (0, 1, 2, 15):
        (folder := tmp_path / "workspace" / str(days)).mkdir(parents=True)
        (folder / "copy").write_bytes(bytes(100))
        os.utime(folder, (time.time() - days * 86_400,) * 2)

    prune(tmp_path, most)

    assert sorted(each.name for each in tmp_path.glob("*/*")) == kept


@pytest.mark.slow
def test_the_cli_fails_where_no_change_can_be_undone(server, workspace, fill, api):
    fill({"big": bytes(MAX_SAVED_FILE + 1)})
    moved = api.post(f"{workspace.path}/files/rename", {"path": "big", "to": "moved"})

    assert "leave big: no copy" in server.cli("undo", moved["run_id"], "--yes", expect=6).stdout
