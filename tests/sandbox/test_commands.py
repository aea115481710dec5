import os
import shlex
import time

from harness.api import eventually, unique
from harness.gears import run_command
from harness.model import call
from harness.terminals import running_with


def test_a_command_waits_for_a_person_and_keeps_both_streams(workspace, model, api):
    script = r"echo out; printf 'bad \377\0' >&2; exit 3"
    run = workspace.run(
        prompt := model.script(call("execute_command", command=shlex.join(["sh", "-c", script])))
    )
    assert run["status"] == "waiting"

    (result,) = api.timeline(api.approve_all(run), "result")

    assert model.results(prompt) == ["out\n[stderr]\nbad \ufffd\x00\n[exit status 3]\n"]
    assert (result["status"], result["details"]["exit_status"]) == ("error", 3)


def test_a_second_command_is_denied_before_anyone_is_asked(workspace, model, api):
    run = workspace.run(model.script(call("execute_command", command="true && touch m")))

    assert [result["status"] for result in api.timeline(run, "result")] == ["denied"]
    assert not (workspace.root / "m").exists()


def test_the_working_folder_stays_in_the_workspace(workspace, model):
    (workspace.root / "src").mkdir()
    (workspace.root / "in").symlink_to("src")
    (workspace.root / "out").symlink_to("/usr")

    results = {cwd: run_command(workspace, model, "pwd", cwd=cwd) for cwd in ("..", "out", "absent", "in")}

    assert [result["status"] for result in results.values()] == ["denied", "error", "error", "ok"]
    assert results["in"]["text"] == "/workspace/src\n"


def test_long_output_is_cut_and_the_command_still_finishes(workspace, model):
    result = run_command(workspace, model, "sh -c 'seq 300000; touch finished'")

    assert result["status"] == "ok"
    assert "[cut: stdout had 1,988,895 bytes" in result["text"][-100:]
    assert (workspace.root / "finished").exists()


def test_a_missing_program_is_named(workspace, model):
    assert "no-such-program" in run_command(workspace, model, "no-such-program")["text"]


def test_a_kept_workspace_shows_nothing_of_the_data_folder_around_it(server, model):
    workspace = server.workspace(attached=False)

    result = run_command(workspace, model, f"sh -c 'echo hello >a; cat a; ls {server.data}'")

    assert result["details"]["stdout"] == "hello\n"
    assert (server.data / "workspaces" / workspace.id / "a").exists()


def test_cancelling_kills_the_command(workspace, model, api):
    mark = unique("cancelled")
    run = workspace.run(model.script(call("execute_command", command=f"bash -c 'exec -a {mark} sleep 25'")))
    api.answer(api.approvals(run)[0])
    eventually(lambda: running_with(mark))

    api.post(f"/runs/{run['id']}/cancel")

    eventually(lambda: not running_with(mark), 10)


def test_a_secret_that_appears_between_commands_is_hidden_from_the_next(workspace, model):
    (folder := workspace.root / "app").mkdir()
    eventually(lambda: time.time() - folder.stat().st_ctime > 3.1)  # From now on its listing is remembered.
    run_command(workspace, model, "true")
    then = folder.stat()
    (folder / ".env").write_text("hunter2")
    os.utime(folder, ns=(then.st_atime_ns, then.st_mtime_ns))

    assert "Permission denied" in run_command(workspace, model, "cat app/.env")["text"]
