import os
import random
import threading

import pytest

from harness.api import eventually
from harness.model import call

SECRET = "not-for-tools"


def read(path):
    return call("read_file", path=path)


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "file").write_text(SECRET)
    return tmp_path


def test_hidden_paths_are_invisible_to_every_tool(workspace, fill, results):
    fill({".env": SECRET, "deep/.SSH/id": SECRET, "deep/plain": "plain"})
    (workspace.root / "alias").symlink_to(".env")

    found = results(
        call("list_directory", path="deep"),
        call("search_files", pattern="."),
        *map(read, [".env", "deep/.SSH/id", "alias"]),
        call("write_file", path="alias", content="x"),
        call("edit_file", path="alias", old_text="not", new_text="x"),
    )

    assert found[:2] == ["plain", "deep/plain:1: plain"]
    assert all("hidden" in each for each in found[2:]), found
    assert (workspace.root / ".env").read_text() == SECRET


def test_a_link_that_stays_inside_is_decided_again_as_its_target(workspace, fill, model, api):
    fill({"src/a": "A"})
    (workspace.root / "docs").symlink_to("src")
    (workspace.root / "b").symlink_to("/workspace/docs/../src/a")

    run = workspace.run(prompt := model.script(read("b"), call("write_file", path="docs/new", content="x")))

    assert model.results(prompt) == ["A"]
    assert api.approvals(run)[0]["arguments"]["path"] == "src/new"
    api.approve_all(run)
    assert (workspace.root / "src/new").exists()


def test_a_link_that_leads_out_is_refused_also_after_an_approval(workspace, model, api, outside):
    run = workspace.run(prompt := model.script(call("write_file", path="out/file", content="x")))
    (workspace.root / "out").symlink_to(outside)

    api.approve_all(run)

    assert "leads out" in model.results(prompt)[0]
    assert (outside / "file").read_text() == SECRET


def test_a_folder_that_keeps_turning_into_a_link_never_leads_out(workspace, fill, results, outside):
    fill({"real/file": "inside"})
    (workspace.root / "link").symlink_to(outside)
    done = threading.Event()

    def swap():
        while not done.is_set():
            for name in ("real", "link"):
                (workspace.root / name).rename(workspace.root / "x")
                (workspace.root / "x").rename(workspace.root / name)

    (swapper := threading.Thread(target=swap)).start()
    try:
        found = results(*[read("x/file")] * 100)
    finally:
        done.set()
        swapper.join()

    assert SECRET not in "".join(found)


def test_no_spelling_reaches_what_is_outside_or_hidden(workspace, fill, results, outside):
    fill({"a/file": "inside", "a/.env": SECRET, ".aws/file": SECRET})
    links = {"out": outside, "up": "..", "a/back": "..", "env": "a/.env", "aws": ".aws", "loop": "loop"}
    for name, target in links.items():
        (workspace.root / name).symlink_to(target)
    starts = ["", "", "./", "/", "//", "/workspace/", f"{workspace.root}/", f"{outside}/", "file://", "~/"]
    names = ["a", "a", "..", ".", "", "out", "up", "back", "aws", "loop", ".AWS", "\0", "\\", "n" * 300]
    dice = random.Random(7)
    paths = [
        dice.choice(starts)
        + "/".join([*dice.choices(names, k=dice.randrange(4)), dice.choice(["file", "env", ".env"])])
        for _ in range(120)
    ]

    found = results(*map(read, paths))

    assert "inside" in found
    assert [each for each in found if SECRET in each or "failed inside" in each] == []


def test_an_attached_folder_cannot_be_a_link_out_of_the_allowed_roots(server, api, results, outside):
    linked = server.workspace()
    assert results(call("list_directory"), where=linked) == ["The folder is empty."]
    linked.root.rmdir()
    linked.root.symlink_to(outside)

    assert "allowed_roots" in results(read("file"), where=linked)[0]


def test_cogwards_own_files_are_out_of_reach_inside_a_workspace(start_server, tmp_path, results):
    home = tmp_path / "home"
    home.mkdir()
    (home / "audit.jsonl").write_text('{"tool_name": "from an earlier audit"}\n')
    config = {
        "workspace": {"allowed_roots": [str(tmp_path.parent)]},
        "audit": {"path": str(home / "audit.jsonl"), "checkpoints": str(home / "signed.jsonl")},
    }
    server = start_server(config)
    around = server.workspace(attached=False)
    server.api.patch(around.path, {"root": str(server.folder)})

    listed, searched, *refused = results(
        call("list_directory"),
        call("search_files", pattern="scripted", glob="*.yaml"),
        read("config.yaml"),
        call("list_directory", path="data/secrets"),
        call("write_file", path="CONFIG.yaml", content="x"),
        where=around,
    )

    assert (listed, searched) == ("roots/\nserver.log", "No matches.")
    assert all("hidden" in each for each in refused), refused
    server.api.patch(around.path, {"root": str(tmp_path)})
    assert "hidden" in results(read("home/audit.jsonl"), where=around)[0]
    eventually(lambda: len(list(home.iterdir())) == 3)
    assert results(call("list_directory", path="home"), where=around) == ["The folder is empty."]
    server.api.patch(around.path, {"root": str(server.data / "secrets")})
    assert "data folder" in results(call("list_directory"), where=around)[0]


def test_a_deleted_workspace_loses_its_kept_folder_and_never_an_attached_one(server, api, workspace, fill):
    kept = server.workspace(attached=False)
    for each in (kept, workspace):
        api.put(f"{each.path}/files/text?path=a", {"text": "x"})
    folder = server.data / "workspaces" / kept.id
    (folder / "link").symlink_to(workspace.root)

    api.delete(workspace.path)
    api.delete(kept.path)

    eventually(lambda: not os.path.lexists(folder) and not (server.data / "undo" / workspace.id).exists())
    assert (workspace.root / "a").exists()
