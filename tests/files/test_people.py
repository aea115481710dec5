import json
import os

import pytest

from harness.people import make_team, make_user, share


@pytest.fixture
def files(workspace):
    return f"{workspace.path}/files"


def test_a_folder_is_listed_in_pages_without_what_is_hidden(workspace, api, files, fill):
    fill({"a": "12", "b/x": "", ".env": ""})
    (workspace.root / "c").symlink_to("b")

    first = api.get(files, limit=2)
    rest = api.get(files, limit=2, cursor=first["next"])

    entries = [(e["name"], e["kind"], e["link"], e["size"]) for e in first["items"] + rest["items"]]
    assert entries == [("a", "file", False, 2), ("b", "folder", False, 0), ("c", "folder", True, 0)]
    assert [e["path"] for e in api.get(f"{files}?path=c")["items"]] == ["c/x"]
    for path, status in {
        ".env": 403,
        "../x": 403,
        "a%00": 403,
        "none": 404,
        "b": 409,
        "n" * 999: 409,
    }.items():
        api.get(f"{files}/text?path={path}", expect=status)


def test_a_save_is_exact_recorded_and_refused_if_the_file_has_changed(workspace, api, files, fill):
    fill({"a": "\ufeffone\r\n", "latin": b"caf\xe9"})
    opened = api.get(f"{files}/text?path=a")

    saved = api.put(f"{files}/text?path=a", {"text": opened["text"] + "two", "version": opened["version"]})
    late = api.put(f"{files}/text?path=a", {"text": "late", "version": opened["version"]}, expect=409)
    api.put(f"{files}/text?path=a", {"text": "new"}, expect=409)

    assert "has changed" in late["detail"]
    assert (workspace.root / "a").read_bytes() == b"\xef\xbb\xbfone\r\ntwo"
    assert saved["version"] == api.get(f"{files}/text?path=a")["version"]
    assert api.get(f"/runs/{saved['run_id']}")["kind"] == "direct"
    assert api.get(f"{files}/text?path=latin")["text"] is None


def test_a_large_upload_comes_back_whole_and_is_never_rendered(api, files):
    data, where = os.urandom(9_000_000), {"path": 'new/"é\n.html'}

    assert api.http.put(f"{files}/bytes", params=where, content=data).is_success
    assert api.http.put(f"{files}/bytes", params=where, content=b"").status_code == 409
    back = api.http.get(f"{files}/bytes", params=where)

    assert back.content == data
    assert back.headers["content-type"] == "application/octet-stream"
    assert back.headers["content-disposition"] == "attachment; filename*=UTF-8''%22%C3%A9%0A.html"


def test_renaming_and_deleting_destroy_and_uncover_nothing_unseen(workspace, api, files, fill):
    fill({"a": "A", "b": "B", ".config/gh/hosts": "secret", "full/x": ""})
    (workspace.root / "link").symlink_to("full")

    for path, to, status in [
        ("a", "b", 409),
        ("a", ".env", 403),
        ("none", "x", 404),
        (".config", "x", 409),
        ("full", "full/in", 409),
    ]:
        api.post(f"{files}/rename", {"path": path, "to": to}, expect=status)
    for path, recursive in [(".", True), (".config", True), ("full", False)]:
        api.delete(f"{files}?path={path}&recursive={recursive}", expect=409)
    api.delete(f"{files}?path=none", expect=404)
    api.delete(f"{files}?path=link&recursive=true")
    assert (workspace.root / "full/x").exists()
    api.delete(f"{files}?path=full&recursive=true")
    api.post(f"{files}/rename", {"path": "a", "to": "moved/a"})

    assert sorted(each.name for each in workspace.root.iterdir()) == [".config", "b", "moved"]


def test_a_viewer_reads_and_changes_nothing(server, workspace, files, fill):
    fill({"a": "A"})
    share(workspace, team := make_team(server), "view")
    viewer = make_user(server, "member", [team])

    assert viewer.get(f"{files}/text?path=a")["text"] == "A"
    viewer.delete(f"{files}?path=a", expect=403)
    viewer.put(f"{files}/text?path=b", {"text": ""}, expect=403)


@pytest.mark.slow
def test_the_cli_carries_a_file_there_and_back(server, workspace, tmp_path):
    def files(*arguments, **options):
        return server.cli("files", *arguments, "-w", workspace.name, cwd=tmp_path, **options).stdout

    (tmp_path / "a.txt").write_text("one\n")
    files("mkdir", "docs")
    files("upload", "a.txt", "docs/")
    version = json.loads(files("read", "docs/a.txt", "--json"))["version"]
    files("save", "docs/a.txt", "--version", version, input="two\n")
    files("rename", "docs/a.txt", "b.txt")
    files("download", "b.txt")
    files("delete", "docs")

    assert (tmp_path / "b.txt").read_text() == "two\n"
    assert [line.split()[0] for line in files("list").splitlines()] == ["NAME", "b.txt"]
