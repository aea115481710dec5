"""The arguments of calls, what tools read, and what they give back."""

import pytest

from cogward_proto import calls, commands, context, files, gears, limits, policies, sandboxes, terminals
from cogward_proto.limits import MIB
from harness.gears import dry_run, install_gear, results_of, run_command, use_gear
from harness.model import Call, call
from harness.terminals import attached, open_terminal

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unharmed")]
HUGE = 100_000 * MIB


def sparse(path, size):
    """Text at its start, and no room on the disk."""
    with path.open("wb") as file:
        file.write(b"a line\n" * 100_000)
        file.truncate(size)


def nested(depth):
    return Call("read_file", '{"path": ' + "[" * depth + "]" * depth + "}")


ARGUMENTS = {
    "just too deep": (nested(limits.MAX_NESTING), limits.MAX_NESTING),
    "far too deep": (nested(MIB), limits.MAX_NESTING),
    "path": (call("read_file", path="a" * (files.MAX_PATH + 1)), files.MAX_PATH),
    "path of many parts": (call("read_file", path="a/" * MIB), files.MAX_PATH),
    "command": (call("execute_command", command="a" * (commands.MAX_COMMAND + 1)), commands.MAX_COMMAND),
    "command of many words": (call("execute_command", command="a " * MIB), commands.MAX_COMMAND),
    "note": (call("remember", text="a" * (context.MAX_NOTE + 1)), context.MAX_NOTE),
}


@pytest.mark.parametrize("case", ARGUMENTS)
def test_a_call_past_a_limit_is_denied_and_its_run_goes_on(workspace, model, case):
    made, most = ARGUMENTS[case]

    (result,) = results_of(workspace, model, made)

    assert result["status"] == "denied"
    assert str(most) in result["text"].replace(",", "")


def test_an_outside_agents_long_arguments_are_denied(server, workspace):
    params = {"name": "write_file", "arguments": {"path": "a", "content": "a" * calls.MAX_ARGUMENTS}}

    reply = server.api.http.post(
        f"{server.url}/mcp/{workspace.name}",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
        headers={"Accept": "application/json, text/event-stream"},
    )

    assert f"{calls.MAX_ARGUMENTS:,} characters" in reply.text
    assert list(workspace.root.iterdir()) == []


@pytest.mark.parametrize("size", [files.MAX_TEXT_FILE + 1, HUGE])
def test_a_large_file_is_read_in_part_and_neither_edited_nor_searched(workspace, model, api, size):
    sparse(workspace.root / "big", size)

    read, edited, searched = results_of(
        workspace,
        model,
        call("read_file", path="big"),
        call("edit_file", path="big", old_text="a", new_text="b", replace_all=True),
        call("search_files", pattern="line"),
    )

    assert "read on with offset" in read["text"][calls.MAX_OUTPUT - 100 : calls.MAX_OUTPUT + 100]
    assert f"{files.MAX_TEXT_FILE:,}" in edited["text"]
    assert f"files over {files.MAX_TEXT_FILE:,} bytes were skipped" in searched["text"]
    assert (workspace.root / "big").stat().st_size == size


@pytest.mark.parametrize("size", [files.MAX_EDITOR_FILE + 1, HUGE])
def test_a_large_file_does_not_open_as_text(workspace, api, size):
    sparse(workspace.root / "big", size)

    assert api.get(f"{workspace.path}/files/text", path="big")["text"] is None


@pytest.mark.parametrize("line", [b"a\n", b"a\r\n"])
def test_an_edit_that_would_swell_a_file_is_refused(workspace, model, line):
    (workspace.root / "a").write_bytes(text := line * (files.MAX_TEXT_FILE // len(line)))

    many, swelling, missing = (
        results_of(
            workspace, model, call("edit_file", path="a", old_text=old, new_text=new, replace_all=True)
        )[0]
        for old, new in (("a", "b"), ("a\n" * 1000, "b" * MIB), ("a\n" * 500_000 + "b", ""))
    )

    assert f"more than {files.MAX_REPLACED:,} times" in many["text"]
    assert "too large" in swelling["text"]
    assert "old_text is not in a" in missing["text"]
    assert (workspace.root / "a").read_bytes() == text


def test_an_edit_of_a_file_with_millions_of_lines_is_made(workspace, model):
    (workspace.root / "a").write_bytes(b"first\n" + b"ab\n" * 10 * files.MAX_DIFF_LINES)

    (result,) = results_of(workspace, model, call("edit_file", path="a", old_text="first", new_text="start"))

    assert result["status"] == "ok", result


def test_listings_and_searches_stop_at_their_limits(workspace, model):
    for n in range(files.MAX_LISTED + 1):
        (workspace.root / f"f{n}").write_text("many\n")
    deepest = workspace.root.joinpath(*"d" * (files.MAX_FOLDER_DEPTH - 1))
    (deepest / "d").mkdir(parents=True)
    (deepest / "near").write_text("rare" + "a" * MIB)
    (deepest / "d" / "far").write_text("rare")

    listed, many, rare, heavy = results_of(
        workspace,
        model,
        call("list_directory", path="."),
        *(call("search_files", pattern=pattern) for pattern in ("many", "rare", r"\pL{1000}")),
    )

    assert f"cut after {files.MAX_LISTED} entries" in listed["text"]
    assert f"cut after {files.MAX_MATCHES} matches" in many["text"]
    assert rare["text"].endswith("/near:1: " + "rare".ljust(files.MAX_MATCH_WIDTH, "a"))
    assert "far" not in rare["text"]
    assert "too large" in heavy["text"]


def test_a_path_leads_through_only_so_many_links(workspace, model):
    (workspace.root / "0").write_text("the end")
    for n in range(files.MAX_LINKS + 1):
        (workspace.root / str(n + 1)).symlink_to(str(n))

    near, far = results_of(
        workspace, model, *(call("read_file", path=str(files.MAX_LINKS + n)) for n in (0, 1))
    )

    assert near["text"] == "the end"
    assert "links" in far["text"]


def test_a_command_that_never_stops_writing_is_stopped_and_its_output_cut(workspace, model):
    endless = run_command(workspace, model, "yes")
    errors = run_command(workspace, model, "sh -c 'yes >&2'")
    just_past = run_command(workspace, model, f"head -c {calls.MAX_OUTPUT + 1} /dev/zero")

    assert f"more than {commands.MAX_FLOOD:,} bytes" in endless["text"]
    assert len(endless["text"]) < calls.MAX_OUTPUT + 1000
    assert f"{commands.MAX_STDERR:,} are kept" in errors["text"]
    assert f"{calls.MAX_OUTPUT:,} are kept" in just_past["text"]


def test_no_command_runs_where_the_hidden_paths_are_too_many_to_cover(workspace, model):
    for n in range(sandboxes.MAX_MASKS + 1):
        (workspace.root / f"{n}.pem").touch()

    assert f"at most {sandboxes.MAX_MASKS:,} hidden paths" in run_command(workspace, model, "ls")["text"]


def test_a_terminal_keeps_only_the_end_of_a_flood(workspace):
    terminal = open_terminal(workspace)
    with attached(workspace, terminal) as screen:
        screen.run(f"head -c {3 * terminals.MAX_SCROLLBACK} /dev/zero; echo the-$((1 + 1))-end")
    with attached(workspace, terminal) as screen:
        screen.expect("the-2-end")

    assert len(screen.shown) <= terminals.MAX_SCROLLBACK


WRITER = """
import json, sys
given = json.load(sys.stdin)
for n in range(given["count"]):
    with open(f"output/{n}", "wb") as file:
        file.truncate(given["size"])
"""
SIZES = {"properties": {"count": {"type": "integer"}, "size": {"type": "integer"}}}


@pytest.mark.parametrize(
    ("count", "size", "most"),
    [
        (1, gears.MAX_GEAR_OUTPUT + 1, gears.MAX_GEAR_OUTPUT),
        (gears.MAX_GEAR_OUTPUTS + 1, 1, gears.MAX_GEAR_OUTPUTS),
        (gears.MAX_GEAR_RETURN // MIB + 1, MIB, gears.MAX_GEAR_RETURN),
        (1, HUGE, gears.MAX_GEAR_RETURN),
    ],
)
def test_a_gear_that_returns_too_much_writes_nothing(workspace, model, count, size, most):
    result = use_gear(workspace, model, install_gear(workspace, WRITER, schema=SIZES), count=count, size=size)

    assert "nothing was written" in result["text"]
    assert f"{most:,}" in result["text"]
    assert list(workspace.root.iterdir()) == []


def test_a_dry_run_shows_the_start_of_a_file(workspace):
    gear = install_gear(workspace, WRITER, schema=SIZES)

    (file,) = dry_run(workspace, gear, arguments={"count": 1, "size": MIB})["details"]["files"]

    assert (file["size"], len(file["start"])) == (MIB, gears.MAX_GEAR_PREVIEW)


def test_a_gear_gets_no_more_files_than_its_limits(workspace, model):
    gear = install_gear(workspace, "print('ran')")
    for name, size in {
        "a": gears.MAX_GEAR_INPUT // 2,
        "b": gears.MAX_GEAR_INPUT // 2 + 1,
        "huge": HUGE,
    }.items():
        sparse(workspace.root / name, size)

    def told(*paths):
        return use_gear(workspace, model, gear, input_files=paths)["text"]

    assert f"{gears.MAX_GEAR_INPUT:,}" in told("a", "b")
    assert f"{gears.MAX_GEAR_INPUT:,}" in told("huge")
    assert "Denied" in told(*["a"] * (max(gears.MAX_GEAR_INPUTS, policies.MAX_LISTED_PATHS) + 1))
    assert told("a") == "ran\n"
