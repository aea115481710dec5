"""What holds in every sandbox. The hostile gears stay within its ceilings."""

import base64
import json
import os
import shlex
import socket
from pathlib import Path

import pytest

from harness.api import eventually, unique
from harness.gears import dry_run, install_gear, results_of, run_command, use_gear, write_gear
from harness.images import docker_image
from harness.model import call
from harness.terminals import attached, open_terminal, running_with

SECRET = "in-the-servers-environment"
CEILINGS = {"memory_mb": 192, "processes": 48, "scratch_mb": 16, "cpus": 0.5}


@pytest.fixture(scope="module", params=["bubblewrap", pytest.param("docker", marks=pytest.mark.slow)])
def server(request, start_server):
    sandboxes = {"gears": CEILINGS}
    if request.param == "docker":
        sandboxes["image"] = docker_image()
    config = {"sandbox": request.param, "sandboxes": sandboxes, "terminal": True, "runs": {"tool_timeout": 5}}
    return start_server(config, env={"SERVER_SECRET": SECRET})


def test_it_says_which_it_is_and_its_ceilings(api, server):
    status = api.get("/sandbox")

    assert status["kind"] == status["configured"]
    assert (status["waived"], status["terminal"]) == (False, True)
    assert (status["gears"]["memory_mb"], status["gears"]["processes"]) == (192, 48)


@pytest.mark.parametrize(
    ("runtime", "code"),
    [
        ("python", "import json, sys; print(json.load(sys.stdin)['word'])"),
        ("node", "console.log(JSON.parse(require('fs').readFileSync(0)).word)"),
        ("bash", "\ufefftrap 'kill 0' EXIT; trap : TERM\r\ncut -d'\"' -f4\r\n"),
    ],
)
def test_each_runtime_reads_arguments_and_prints_a_result(workspace, model, runtime, code):
    result = use_gear(workspace, model, install_gear(workspace, code, runtime), word="naïve $(x)")

    assert (result["status"], result["text"]) == ("ok", "naïve $(x)\n")


def test_an_uploaded_binary_runs(workspace, model):
    gear = install_gear(workspace, base64.b64encode(Path("/usr/bin/tee").read_bytes()).decode(), "binary")

    assert use_gear(workspace, model, gear, a=1)["text"] == '{"a":1}\n'


def test_a_gear_sees_nothing_of_the_server_or_any_workspace(server, workspace):
    (workspace.root / "a.txt").write_text("private")
    paths = [str(server.data), str(server.config), str(workspace.root), "/workspace/a.txt"]
    code = """
        import glob, json, os, sys
        paths = json.load(sys.stdin)["paths"]
        seen = [open(file).read() for file in glob.glob("/proc/*/environ") if os.access(file, os.R_OK)]
        status = dict(line.split(":", 1) for line in open("/proc/self/status"))
        print(json.dumps({
            "found": [path for path in paths if os.path.exists(path)],
            "environments": seen,
            "uid": os.getuid(),
            "rights": [int(status["CapEff"], 16), int(status["NoNewPrivs"])],
            "writable": [path for path in ("/", "/usr", "/etc", "/usr/bin") if os.access(path, os.W_OK)],
        }))
    """

    seen = json.loads(dry_run(workspace, write_gear(workspace.api, code), arguments={"paths": paths})["text"])

    assert (seen["found"], seen["writable"], seen["rights"]) == ([], [], [0, 1])
    assert seen["uid"] >= 65534  # Nobody or, in a cluster, a user of its own.
    assert "GEAR_NAME" in str(seen["environments"])
    assert "SERVER_SECRET" not in str(seen["environments"])


def test_neither_a_gear_nor_a_command_reaches_a_listener(workspace, model):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket; socket.create_connection({listener.getsockname()}, 2)"
        by_gear = dry_run(workspace, write_gear(workspace.api, code))
        by_command = run_command(workspace, model, shlex.join(["python3", "-c", code]))

        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "ConnectionRefusedError" in by_gear["details"]["stderr"]
    assert "ConnectionRefusedError" in by_command["text"]


def test_no_run_sees_what_an_earlier_one_left(workspace):
    gear = write_gear(
        workspace.api, "ls left /tmp/left ~/left 2>/dev/null; touch left /tmp/left ~/left", "bash"
    )

    assert [dry_run(workspace, gear)["details"]["stdout"] for _ in range(3)] == [""] * 3


def test_a_gear_that_forks_without_end_meets_the_ceiling_and_ends_on_time(workspace):
    mark = unique("forks")
    code = """
        import os, time
        for n in range(200):
            try:
                if not os.fork():
                    os.setsid()
                    os.execvp("sleep", ["MARK", "60"])
            except OSError:
                break
        print(n)
        time.sleep(60)
    """

    result = dry_run(workspace, write_gear(workspace.api, code.replace("MARK", mark), timeout=2))

    assert result["status"] == "timeout"
    assert 20 < int(result["details"]["stdout"]) < 48
    eventually(lambda: not running_with(mark), 5)


def test_a_gear_that_floods_its_output_is_stopped(workspace):
    result = dry_run(workspace, write_gear(workspace.api, "yes", "bash"))

    assert result["status"] == "error"
    assert "stopped for writing more than" in result["text"]
    assert len(result["text"]) < 260 * 1024


def test_a_gear_that_fills_memory_fails_clearly(workspace):
    result = dry_run(workspace, write_gear(workspace.api, "b'x' * (300 << 20); print('it fit')"))

    assert result["status"] == "error"
    assert "memory" in result["text"].lower()


def test_a_gear_that_fills_its_disk_fails_clearly(workspace):
    result = dry_run(workspace, write_gear(workspace.api, "head -c 32M /dev/zero >output/big", "bash"))

    assert result["status"] == "error"
    assert "No space left" in result["text"]


def test_a_child_that_holds_the_pipes_delays_nothing_and_dies(workspace, model):
    mark = unique("held")
    script = f"setsid bash -c 'exec -a {mark} sleep 60' & sleep 0.1; echo left"

    by_gear = dry_run(workspace, write_gear(workspace.api, script, "bash", timeout=20))
    by_command = run_command(workspace, model, shlex.join(["bash", "-c", script]))

    assert [(result["status"], result["text"]) for result in (by_gear, by_command)] == [("ok", "left\n")] * 2
    eventually(lambda: not running_with(mark), 5)


def test_files_go_into_a_gear_and_come_back_as_writes(workspace, model):
    (workspace.root / "in").mkdir()
    (workspace.root / "in" / "a b.bin").write_bytes(b"\xff\x00")
    code = (
        "mkdir output/new; cp 'input/in/a b.bin' output/new/copy; echo é >output/.note; echo x >output/.env"
    )
    gear = install_gear(workspace, code, "bash")

    results = results_of(workspace, model, call(f"gear_{gear['name']}", input_files=["./in/a b.bin"]))

    assert sorted(result["status"] for result in results) == ["denied", "ok", "ok", "ok"]
    assert (workspace.root / "new" / "copy").read_bytes() == b"\xff\x00"
    assert (workspace.root / ".note").read_text() == "é\n"
    assert not (workspace.root / ".env").exists()


def test_a_command_works_on_the_workspace_as_its_owner(workspace, model):
    (workspace.root / "src").mkdir()
    (workspace.root / "src" / "a").write_text("one\n")
    workspace.root.chmod(0o700)

    result = run_command(workspace, model, f"cp -v a {workspace.root}/b", cwd="src")

    assert result["status"] == "ok", result
    assert (workspace.root / "b").read_text() == "one\n"
    assert (workspace.root / "b").stat().st_uid == workspace.root.stat().st_uid


def test_what_a_command_makes_in_anothers_folder_is_theirs(workspace, model):
    owner = 4321 if os.geteuid() == 0 else os.geteuid()
    os.chown(workspace.root, owner, -1)

    run_command(workspace, model, "touch made")

    assert (workspace.root / "made").stat().st_uid == owner


def test_a_command_sees_no_secret_and_no_other_workspace(server, workspace, model):
    other = server.workspace()
    for path in (".env", "app/.env.local", "app/.ssh/key", "a/.config/gcloud/token"):
        (workspace.root / path).parent.mkdir(parents=True, exist_ok=True)
        (workspace.root / path).write_text("hunter2\n")
    (workspace.root / "app" / "open.txt").write_text("hunter1\n")
    (other.root / "theirs").write_text("hunter3\n")
    script = (
        f"env; cat .env app/.env.local; grep -R hunter . {server.folder}; ls {server.data} && echo reached"
    )

    text = run_command(workspace, model, shlex.join(["sh", "-c", script]))["text"]

    assert "hunter1" in text
    assert not [word for word in ("hunter2", "hunter3", SECRET, server.token, "reached") if word in text]


def test_a_command_cannot_carry_a_hidden_file_to_another_name(workspace, model):
    hidden = workspace.root / "a" / ".config" / "gcloud" / "token"
    hidden.parent.mkdir(parents=True)
    hidden.write_text("hunter2")
    (workspace.root / ".env").write_text("hunter2")
    (workspace.root / "plain").touch()
    script = (
        "mv a/.config a/c; mv .env e; ln .env f; echo x >.env; rm -f .env; "
        'python3 -c \'import os; os.rename("plain", "a/plain")\''
    )

    run_command(workspace, model, shlex.join(["sh", "-c", script]))

    holders = [path for path in workspace.root.rglob("*") if path.is_file() and path.read_text() == "hunter2"]
    assert sorted(holders) == [workspace.root / ".env", hidden]
    assert (workspace.root / "a" / "plain").exists()


def test_a_timeout_kills_a_commands_whole_tree(workspace, model):
    mark = unique("tree")
    script = f"setsid bash -c 'exec -a {mark} sleep 60' & echo begun; wait; sleep 60"

    result = run_command(workspace, model, shlex.join(["bash", "-c", script]))

    assert result["status"] == "timeout"
    assert result["text"].startswith("begun\n")
    eventually(lambda: not running_with(mark), 5)


def test_a_terminal_is_a_real_one_and_outlasts_its_page(workspace):
    terminal = open_terminal(workspace, rows=30, columns=100)
    with attached(workspace, terminal) as screen:
        screen.run("stty size; kept=$((6 * 7))")
        screen.expect("30 100")

    with attached(workspace, terminal) as screen:
        screen.expect("30 100")
        screen.socket.send(json.dumps({"type": "resize", "rows": 40, "columns": 120}))
        screen.run("stty size >size; echo $kept >kept")
        screen.socket.send(b"sh -c 'echo $((5 * 5))0; exec sleep 60'\n")
        screen.expect("250")
        screen.socket.send(b"\x03")
        screen.expect("^C")
        screen.socket.send(json.dumps({"type": "input", "text": "exit 3\n"}))

        assert screen.ending() == {"type": "exit", "status": 3, "reason": None}
    assert [(workspace.root / name).read_text() for name in ("size", "kept")] == ["40 120\n", "42\n"]


@pytest.mark.slow
def test_what_a_killed_executor_left_is_gone_after_its_restart(server, workspace, model):
    mark = unique("orphan")
    gear = install_gear(workspace, f"exec -a {mark} sleep 100", "bash")
    run = workspace.start(model.script(call(f"gear_{gear['name']}")))
    eventually(lambda: running_with(mark))
    (owner,) = (server.data / "sandboxes").iterdir()

    server.kill("executor" if "--split" in server.flags else "services")

    eventually(lambda: not running_with(mark) and not owner.exists(), 60)
    server.await_ready()
    assert server.api.wait(run)["status"] == "succeeded"
    assert server.api.timeline(run, "result")[0]["status"] == "unknown"
