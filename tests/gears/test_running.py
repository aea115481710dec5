import json

import pytest

from harness.api import eventually, next_frame, unique
from harness.gears import dry_run, install_gear, results_of, use_gear, write_gear
from harness.model import call
from harness.people import make_user
from harness.terminals import running_with

NUMBER = {"properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": False}


def test_arguments_are_checked_in_a_call_and_in_a_dry_run(workspace, model):
    (workspace.root / "a").touch()
    gear = install_gear(workspace, "cat", "bash", schema=NUMBER)

    assert use_gear(workspace, model, gear, n="one")["status"] == "denied"
    assert dry_run(workspace, gear, arguments={"n": "one"})["status"] == "error"
    assert use_gear(workspace, model, gear, n=1, input_files=["a"])["text"] == '{"n":1}\n'


def test_a_dry_run_gets_the_same_defaults_as_a_call(workspace, model):
    (workspace.root / "a").write_text("text")
    arguments = {"n": {"default": 3}, "input_files": {"type": "array", "default": ["a"]}}
    gear = install_gear(workspace, "cat - input/a", "bash", schema={"properties": arguments})

    texts = {use_gear(workspace, model, gear)["text"], dry_run(workspace, gear)["text"]}

    assert texts == {'{"n":3,"input_files":["a"]}\ntext'}


def test_input_files_meet_the_same_boundaries_as_a_read(workspace, model):
    for name in (".env", "real"):
        (workspace.root / name).write_text(name)
    for name, target in {"in": "real", "out": "/etc/passwd", "sly": ".env"}.items():
        (workspace.root / name).symlink_to(target)
    gear = install_gear(workspace, "cat input/*", "bash")
    paths = (".env", "../x", "out", "sly", "absent", "in")

    results = results_of(
        workspace, model, *(call(f"gear_{gear['name']}", input_files=[path]) for path in paths)
    )

    assert [result["status"] for result in results] == ["denied", "denied", "error", "error", "error", "ok"]
    assert results[-1]["text"] == "real"


def test_an_output_file_waits_for_a_person_like_any_write(workspace, model, api):
    gear = install_gear(workspace, "echo new >output/report.md", "bash")

    (approval,) = api.approvals(run := workspace.run(model.script(call(f"gear_{gear['name']}"))))
    api.answer(approval, allow=False)

    assert (approval["tool"], approval["arguments"]["path"]) == ("write_file", "report.md")
    assert api.wait(run)["status"] == "succeeded"
    assert not (workspace.root / "report.md").exists()


def test_a_link_or_a_failure_returns_no_files(workspace, model):
    for ending in ("ln -s /etc/passwd output/link", "exit 1", "head -c 3000001 /dev/zero >output/big"):
        gear = install_gear(workspace, f"echo a >output/a; {ending}", "bash")

        assert [r["status"] for r in results_of(workspace, model, call(f"gear_{gear['name']}"))] == ["error"]
    assert not list(workspace.root.iterdir())


def test_a_dry_run_shows_its_files_and_writes_none(workspace, api):
    result = dry_run(workspace, write_gear(api, "echo new >output/a", "bash"))

    assert result["details"]["files"] == [{"path": "a", "size": 4, "start": "new\n"}]
    assert not list(workspace.root.iterdir())


def test_scripts_saved_on_windows_run_and_output_names_may_hold_any_space(workspace, api):
    name = "9.41\u202fAM\u3000.png"
    files = {"main": "\ufeff#!/bin/bash\r\n. ./lib.sh\r\n", "lib.sh": f"cd output\r\ntouch {name}\r\n"}
    sent = [{"path": path, "content": content} for path, content in files.items()]
    gear = api.post("/gears", {"name": unique("g"), "description": "d", "runtime": "binary", "files": sent})

    assert [file["path"] for file in dry_run(workspace, gear)["details"]["files"]] == [name]


def test_a_gear_is_given_no_file_of_another_workspace(server, workspace, model):
    other = server.workspace()
    (other.root / "secret").write_text("theirs")
    gear = install_gear(workspace, "find input -type f -exec cat {} +", "bash")
    paths = [str(other.root / "secret"), f"../{other.name}/secret"]
    calls = [call(f"gear_{gear['name']}", input_files=[path]) for path in paths]
    named = call(f"gear_{gear['name']}", input_files=["secret"], workspace=other.id)

    results = results_of(workspace, model, [*calls, named])

    assert [result["status"] for result in results] == ["denied", "denied", "error"]
    assert "theirs" not in json.dumps([results, [dry_run(workspace, gear, input_files=[p]) for p in paths]])
    assert use_gear(other, model, gear, input_files=["secret"])["status"] == "denied"


def test_output_streams_in_order_while_it_runs_and_leaving_stops_it(workspace, api):
    mark = unique("streaming")
    code = f"echo 1; sleep 0.1; echo 2 >&2; sleep 0.1; echo 3; exec -a {mark} sleep 50"
    gear = write_gear(api, code, "bash")

    with api.socket(f"{workspace.path}/gears/{gear['name']}/dry-run") as socket:
        socket.send("{}")
        frames = [next_frame(socket) for _ in range(3)]
        eventually(lambda: running_with(mark))

    assert [(f["channel"], f["text"]) for f in frames] == [
        ("stdout", "1\n"),
        ("stderr", "2\n"),
        ("stdout", "3\n"),
    ]
    eventually(lambda: not running_with(mark), 10)


def test_every_run_is_kept_for_those_who_can_see_its_workspace(server, workspace, model, api):
    gear = install_gear(workspace, "echo out; echo err >&2; exit 2", "bash")
    use_gear(workspace, model, gear)
    dry_run(workspace, gear)
    path = f"/gears/{gear['name']}/runs"

    runs = api.get(path)["items"]

    kept = [
        (run["dry_run"], run["stdout"], run["stderr"], run["exit_status"], run["version"]) for run in runs
    ]
    assert kept == [(True, "out\n", "err\n", 2, 1), (False, "out\n", "err\n", 2, 1)]
    assert all(run["elapsed_ms"] >= 0 for run in runs)
    assert make_user(server).get(path)["items"] == []


def test_disabling_a_gear_stops_the_call_that_is_running(workspace, model, api):
    mark = unique("disabled")
    gear = install_gear(workspace, f"exec -a {mark} sleep 50", "bash")
    run = workspace.start(model.script(call(f"gear_{gear['name']}")))
    eventually(lambda: running_with(mark))

    api.post(f"/gears/{gear['name']}/disable")

    eventually(lambda: not running_with(mark), 15)
    assert api.timeline(api.wait(run), "result")[0]["status"] == "cancelled"


@pytest.mark.slow
def test_a_folder_becomes_a_gear_through_the_cli(server, workspace, model, tmp_path):
    (tmp_path / "main.py").write_text("import json, sys, lib\nprint(lib.twice(json.load(sys.stdin)['n']))\n")
    (tmp_path / "lib.py").write_text("def twice(n): return 2 * n  # \x1b[2J\n")
    (tmp_path / ".env").write_text("hunter2")
    name, here = unique("twice"), ("-w", workspace.name)

    server.cli("gears", "add", name, tmp_path, "-d", "Doubles.")
    shown = server.cli("gears", "show", name).stdout
    tried = server.cli("gears", "dry-run", name, '{"n": 21}', *here)
    failed = server.cli("gears", "dry-run", name, *here, expect=1)
    server.cli("gears", "approve", name, shown.split()[-1])
    granted = server.cli("gears", "grant", name, *here, "--json")

    assert "def twice" in shown and "\x1b" not in shown and "hunter2" not in shown
    assert tried.stdout == "42\n"
    assert "KeyError" in failed.stderr and "exit status 1" in failed.stderr
    assert json.loads(granted.stdout)["status"] == "approved"
    assert use_gear(workspace, model, {"name": name}, n=4)["text"] == "8\n"
