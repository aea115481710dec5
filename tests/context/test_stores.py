"""The contract of a store, which both keep; and what is particular to Contextverse."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from cogward_proto.context import MAX_CONTEXTD_REPLY
from harness.api import eventually, unique
from harness.memory import bind, branches, save, sent
from harness.model import call
from harness.tables import tables_holding


@pytest.fixture(params=["server", "contextverse"])
def store(request):
    return request.getfixturevalue(request.param)


def kept_anywhere(store, text):
    outside = hasattr(store, "space") and text in (store.space / "files.json").read_text()
    return outside or bool(tables_holding(store, text))


def test_every_save_is_a_version_that_can_be_read_and_compared(store):
    api, path = store.api, f"{unique('team')}/naïve notes.md"

    versions = [save(api, path, text)["version"] for text in ("one\ntwo\n", "one\ntwo\n", "one\n二\n")]

    assert versions == [1, 1, 2]
    assert api.get("/context/document", path=path) == {"path": path, "version": 2, "text": "one\n二\n"}
    assert api.get("/context/document", path=path, version=1)["text"] == "one\ntwo\n"
    history = api.get("/context/versions", path=path)["items"]
    assert [(v["version"], v["size"], v["author"]) for v in history] == [(2, 8, "admin"), (1, 8, "admin")]
    assert api.get("/context/diff", path=path)["diff"].endswith(" one\n-two\n+二\n")
    api.get("/context/document", path=path, version=3, expect=404)
    assert api.get("/context/status")["ok"]


def test_a_diff_of_long_documents_with_repeated_lines_is_bounded(api):
    path = f"{unique('team')}/table.csv"
    for step in (1, 7):
        save(api, path, "".join(f"{n * step % 150}\n" for n in range(200_000)))

    assert "[cut: the diff has" in api.get("/context/diff", path=path)["diff"]


def test_of_saves_from_the_same_version_exactly_one_wins(store):
    path = f"{unique('team')}/a.md"
    save(store.api, path, "first", if_version=0)

    def attempt(text):
        return store.api.http.put(
            "/context/document", json={"path": path, "text": text, "if_version": 1}
        ).status_code

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(attempt, "abc")) == [200, 409, 409]
    assert "version 2" in save(store.api, path, "again", if_version=0, expect=409)["detail"]


def test_lists_and_searches_keep_to_their_folder(store):
    api, folder = store.api, unique("team")
    for path in (f"{folder}/a.md", f"{folder}/deep/b.md", f"{folder}-2/c.md"):
        save(api, path, "nothing\n  --Größe 50%\n")

    first = api.get("/context/documents", folder=folder, limit=1)
    rest = api.get("/context/documents", folder=folder, cursor=first["next"])
    found = api.get("/context/search", query="--GRÖße 50%", folder=folder)["items"]

    assert [d["path"] for d in first["items"] + rest["items"]] == [f"{folder}/a.md", f"{folder}/deep/b.md"]
    assert [tuple(match.values()) for match in found] == [
        (f"{folder}/a.md", 2, "--Größe 50%"),
        (f"{folder}/deep/b.md", 2, "--Größe 50%"),
    ]
    assert "is a folder" in save(api, f"{folder}/deep", "x", expect=409)["detail"]
    assert "is a document" in save(api, f"{folder}/a.md/x", "x", expect=409)["detail"]


def test_deleting_erases_every_version_and_no_number_comes_again(store):
    api, path, texts = store.api, f"{unique('team')}/a.md", [unique("secret") for _ in range(3)]
    for text in texts:
        save(api, path, text)

    api.delete("/context/versions/3", path=path, expect=409)
    api.delete("/context/versions/1", path=path)
    assert [kept_anywhere(store, text) for text in texts] == [False, True, True]
    api.delete("/context/document", path=path, if_version=2, expect=409)
    api.delete("/context/document", path=path)

    assert not any(kept_anywhere(store, text) for text in texts)
    api.get("/context/document", path=path, expect=404)
    assert save(api, path, "new", if_version=0)["version"] == 4


def test_what_an_agent_remembers_reaches_later_runs_and_goes_with_its_workspace(store, model):
    workspace, note, shared = store.workspace(), unique("note"), unique("shared")
    save(store.api, f"{branches(workspace)['shared']}/a.md", shared)
    workspace.run(model.script(call("remember", text=note)))

    later = sent(workspace, model)
    store.api.delete(workspace.path)

    assert note in later and shared in later
    eventually(lambda: not kept_anywhere(store, shared))
    eventually(lambda: not store.api.get("/context/search", query=note)["items"])


def test_a_save_or_a_deletion_made_outside_reaches_the_next_run_and_the_log(contextverse, model):
    workspace, path = contextverse.workspace(), f"{unique('team')}/a.md"
    save(contextverse.api, path, "from inside")
    bind(workspace, path)
    assert "from inside" in sent(workspace, model)

    put = [contextverse.program, "--dir", contextverse.space, "file", "put", path, "--from", "-"]
    subprocess.run(put, input=b"from outside", check=True, capture_output=True)

    assert "from outside" in sent(workspace, model)
    assert contextverse.sql("select version from context.documents where path = $1", path)[0][0] == 2

    subprocess.run([*put[:4], "delete", path], check=True, capture_output=True)

    assert "from outside" not in sent(workspace, model)
    assert not contextverse.sql("select from context.documents where path = $1", path)
    assert not contextverse.api.get(f"{workspace.path}/bindings")["items"]


@pytest.mark.parametrize(("part", "advice"), [("space", "contextd init"), ("program", "context.contextd")])
def test_a_run_never_goes_on_without_its_memory(contextverse, model, part, advice):
    workspace, gone = contextverse.workspace(), getattr(contextverse, part)
    moved = gone.rename(gone.with_name("away"))
    try:
        status = contextverse.api.get("/context/status")
        run = workspace.run(prompt := model.script("Hello."))
    finally:
        moved.rename(gone)

    assert (status["store"], status["ok"]) == ("contextverse", False)
    assert advice in status["problem"]
    assert run["status"] == "failed" and "context store" in run["error"]
    assert not model.requests(prompt)


def test_a_contextd_that_never_stops_writing_is_stopped(contextverse):
    working = contextverse.program.read_text()
    contextverse.program.write_text("#!/bin/sh\nexec yes\n")
    try:
        refusal = contextverse.api.get("/context/search", query="anything", expect=503)
    finally:
        contextverse.program.write_text(working)

    assert f"more than {MAX_CONTEXTD_REPLY:,} bytes" in refusal["detail"]
    assert contextverse.api.get("/context/search", query="anything")["items"] == []
