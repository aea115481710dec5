import base64
import os
import re

from hypothesis import given
from hypothesis import strategies as st

from cogward_executor.files.writing import _split_any_line_ends
from harness.gears import results_of
from harness.model import call


def read(path, **more):
    return call("read_file", path=path, **more)


def edit(path, old, new, **more):
    return call("edit_file", path=path, old_text=old, new_text=new, **more)


def test_a_long_file_is_read_in_ranges(workspace, model, fill):
    fill({"long": "".join(f"line {n}\n" for n in range(1, 200_001)), "wide": "x" * 300_000 + "\nend\n"})

    entries = results_of(
        workspace,
        model,
        read("long"),
        read("long", offset=150_000, limit=2),
        read("long", offset=200_000),
        read("long", offset=200_001),
        read("wide"),
    )

    whole, middle, last, past, wide = (entry["text"] for entry in entries)
    *_, shown, note = whole.split("\n")
    assert note.endswith(f"read on with offset={int(shown.split()[1]) + 1}]")
    assert middle.startswith("line 150000\nline 150001\n[lines 150000-150001")
    assert last == "line 200000\n"
    assert "fewer than 200001 lines" in past
    assert wide.endswith("line 1 is too long; read on with offset=2]")


def test_what_is_not_a_text_file_is_named_and_never_blocks(workspace, fill, results):
    fill({"image": b"\x89PNG" + bytes(100), "latin": b"caf\xe9\x00", "bom": "\ufeffa\r\n", "folder/x": ""})
    os.mkfifo(workspace.root / "pipe")

    image, latin, bom, folder, pipe, missing, written = results(
        *map(read, ["image", "latin", "bom", "folder", "pipe", "missing"]),
        call("write_file", path="pipe", content="x"),
    )

    assert "binary" in image
    assert latin.startswith("caf\ufffd")
    assert bom == "a\r\n"
    assert "is a folder" in folder
    assert "is a pipe" in pipe and "is a pipe" in written
    assert "No such file" in missing


def test_utf16_is_refused_by_name_in_any_script(fill, results):
    fill({"notes": "日本語".encode("utf-16")})
    assert "UTF-16" in results(read("notes"))[0]


def test_a_write_makes_folders_keeps_the_mode_and_leaves_no_draft(workspace, fill, results):
    fill({"run.sh": "old", "locked": "old"})
    (workspace.root / "run.sh").chmod(0o750)
    (workspace.root / "locked").chmod(0o444)

    *_, bad, locked = results(
        call("write_file", path="run.sh", content="new\r\n"),
        call("write_file", path="a/b/c", content=base64.b64encode(b"\x00\xff").decode(), encoding="base64"),
        call("write_file", path="bad", content="?", encoding="base64"),
        call("write_file", path="locked", content="new"),
    )

    assert (workspace.root / "run.sh").read_bytes() == b"new\r\n"
    assert (workspace.root / "run.sh").stat().st_mode & 0o777 == 0o750
    assert (workspace.root / "a/b/c").read_bytes() == b"\x00\xff"
    assert "not base64" in bad and "read-only" in locked
    assert sorted(each.name for each in workspace.root.iterdir()) == ["a", "locked", "run.sh"]


def test_an_approved_write_is_refused_if_the_file_has_changed(workspace, fill, model, api):
    fill({"a": "one\ntwo\n"})
    run = workspace.run(prompt := model.script(call("write_file", path="a", content="one\n2\n")))
    (approval,) = api.approvals(run)
    fill({"a": "mine\n"})

    api.approve_all(run)

    assert approval["diff"] == "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"
    assert "has changed since" in model.results(prompt)[0]
    assert (workspace.root / "a").read_text() == "mine\n"


def test_edits_keep_the_bom_the_line_ends_and_bytes_that_are_not_utf8(workspace, fill, results):
    fill({"a": b"\xef\xbb\xbfone\r\nt(w\xc3\xb6\r\nthree\r\n\xe9 x x\r\n"})

    *_, twice, absent, everywhere = results(
        edit("a", "one\nt(wö\n", "1\n2\n"),
        edit("a", "three", "3"),
        edit("a", "x", "y"),
        edit("a", "nine", "9"),
        edit("a", "x", "z", replace_all=True),
    )

    assert (workspace.root / "a").read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n3\r\n\xe9 z z\r\n"
    assert "2 times" in twice and "is not in" in absent and "2 places" in everywhere


def test_an_approved_edit_changes_no_line_that_the_approver_did_not_see(workspace, fill, model, api):
    fill({"a": "x\n"})
    run = workspace.run(prompt := model.script(edit("a", "x", "y", replace_all=True)))
    fill({"a": "x\nmax\n"})

    api.approve_all(run)

    assert "has changed since" in model.results(prompt)[0]


def test_search_finds_lines_and_names_within_bounds(fill, results):
    fill(
        {"a.py": "x\r\nneedle\r\n", "b/c.txt": "a needle\n", "bin": b"needle" + bytes(9), ".git/x": "needle"}
    )
    fill({"many": "hit\n" * 500, "slow": "a" * 100_000 + "!"})

    lines, named, one, many, slow, wrong = results(
        call("search_files", pattern="needle$"),
        call("search_files", glob="*.txt", path="b"),
        call("search_files", pattern="needle", path=".git/x"),
        call("search_files", pattern="hit"),
        call("search_files", pattern="^(a+)+$"),
        call("search_files", pattern="f("),
    )

    assert lines == "a.py:2: needle\nb/c.txt:1: a needle\n[.git is searched only when given as the path]"
    assert (named, one) == ("b/c.txt", ".git/x:1: needle")
    assert "many:200: hit\n[cut" in many
    assert slow.startswith("No matches") and "not an RE2 regex" in wrong


def test_a_name_that_is_not_utf8_is_listed_and_opens(workspace, fill, results):
    fill({os.fsdecode(b"caf\xe9/\xff"): "found", "é": "other"})

    listed, found, searched, respelt = results(
        call("list_directory"),
        read(r"caf\xe9/\xff"),
        call("search_files", pattern="found"),
        read(r"\xc3\xa9"),
    )

    assert listed == "caf\\xe9/\né"
    assert (found, searched) == ("found", r"caf\xe9/\xff:1: found")
    assert "No such file" in respelt


@given(st.text("a\r\n", max_size=30), st.text("a\n", min_size=1, max_size=4))
def test_a_split_takes_line_ends_of_either_style_and_keeps_all_other_bytes(text, old):
    expected = re.split(old.replace("\n", "\r?\n").encode(), text.encode())

    assert _split_any_line_ends(text.encode(), old.encode()) == expected
