import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import eventually
from harness.model import Reply, call
from harness.prompt import prompt_on


def write(content="one\ntwo\n"):
    return call("write_file", path="out.txt", content=content)


def test_the_answer_goes_to_stdout_and_the_steps_to_stderr_with_no_escape_codes(server, workspace, model):
    (workspace.root / "a.txt").write_text("\x1b]0;title\x07")
    reads = [call("read_file", path="a.txt"), call("read_file", path="../b.txt")]
    done = server.cli("run", "-w", workspace.name, "-", input=model.script(reads, "It is \x1b[2J done."))
    assert done.stdout == "It is \\x1b[2J done.\n"
    assert f"Folder {workspace.root} · model scripted" in done.stderr
    assert 'ALLOW  read_file path="a.txt"' in done.stderr
    assert 'DENY   read_file path="../b.txt"' in done.stderr
    assert "\\x1b]0;title" in done.stderr and "\x1b" not in done.stderr


def test_a_failed_run_exits_with_1_and_gives_its_error_as_json(server, workspace, model):
    prompt = model.script(Reply("no such model", status=400))
    done = server.cli("run", "-w", workspace.name, "--json", prompt, expect=1)
    assert "no such model" in json.loads(done.stdout)["error"]


def test_with_no_terminal_it_exits_with_3_even_when_queued_behind_an_approval(server, workspace, model):
    here = ("run", "-w", workspace.name, "--thread", "notes")
    first = json.loads(server.cli(*here, "--json", model.script(write()), input="y\n", expect=3).stdout)
    [approval] = first["approvals"]
    assert approval["id"] in server.cli(*here, model.script("Later."), expect=3).stderr
    assert not (workspace.root / "out.txt").exists()

    server.cli("approvals", "approve", approval["id"])
    assert workspace.api.wait(first)["status"] == "succeeded"
    assert (workspace.root / "out.txt").read_text() == "one\ntwo\n"


def test_at_a_terminal_it_shows_the_call_and_asks(server, workspace, model):
    prompt = model.script(write("first\ntry\n"), write(), "Written.")
    with prompt_on(server, "run", "-w", workspace.name, prompt) as screen:
        screen.type("y\n")  # Typed before the call is shown, so it approves nothing.
        screen.expect("Allow it?")
        for shown in ("Approval for write_file", "path: out.txt", "+first", "Risk", "Rule", "(in 24 h)"):
            assert shown in screen.text
        screen.type("n use numbers\n")
        screen.expect("Allow it?", times=2)
        assert not (workspace.root / "out.txt").exists()
        screen.type("y\n")
        assert screen.exit_code() == 0
        assert "Written." in screen.text
    assert "use numbers" in model.results(prompt)[0]
    assert (workspace.root / "out.txt").read_text() == "one\ntwo\n"


def test_the_prompt_ends_when_the_approval_is_answered_elsewhere(server, workspace, model):
    run = workspace.run(model.script(write(), "Written."))
    with prompt_on(server, "runs", "watch", run["id"]) as screen:
        screen.expect("Allow it?")
        workspace.api.answer(workspace.api.approvals(run)[0])
        assert screen.exit_code() == 0
        assert "approved by admin" in screen.text


def test_the_answer_streams_and_ctrl_c_cancels_the_run(server, workspace, model):
    gate = threading.Event()
    with prompt_on(
        server, "run", "-w", workspace.name, model.script(Reply("Thinking hard", gate=gate))
    ) as screen:
        screen.expect("Thinking")
        screen.process.send_signal(signal.SIGINT)
        assert screen.exit_code() == 130
    gate.set()
    assert eventually(lambda: workspace.api.get(f"{workspace.path}/runs", status="cancelled")["items"])


@pytest.mark.slow
def test_with_wait_it_stays_until_the_call_is_rejected_elsewhere(server, workspace, model):
    prompt = model.script(write(), "Left alone.")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(server.cli, "run", "--wait", "-w", workspace.name, prompt)
        [run] = eventually(lambda: workspace.api.get(f"{workspace.path}/runs", status="waiting")["items"])
        server.cli("approvals", "reject", workspace.api.approvals(run)[0]["id"], "--note", "not today")
        assert running.result().stdout == "Left alone.\n"
    assert "not today" in model.results(prompt)[0]
