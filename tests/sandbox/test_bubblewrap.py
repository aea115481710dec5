import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harness.api import eventually
from harness.gears import run_command
from harness.terminals import attached, open_terminal

FORKS = "i=0; while [ $i -lt 100 ]; do sleep 5 & i=$((i + 1)); echo $i >forks; done"


def test_an_ordinary_user_gets_the_same_sandbox_with_ceilings():
    uid = os.geteuid() or 4321
    settings = {"sandbox": "bubblewrap", "sandboxes": {"commands": {"memory_mb": 512, "processes": 32}}}
    scripts = [
        "cat given app/.env; touch made",
        FORKS,
        "cat forks",
        "python3 -c \"b'x' * (600 << 20)\" || echo refused",
        "node -p 6*7",
        "chmod 600 app",
        "chmod 700 app; cat app/.env",
    ]
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, uid, -1)
        command = [
            sys.executable,
            Path(__file__).with_name("one_job.py"),
            folder,
            json.dumps(settings),
            str(uid),
        ]
        seen = json.loads(subprocess.check_output([*command, *scripts]))

    files, _, forks, memory, node, _, locked = seen["outputs"]
    assert "given" in files and "hunter2" not in files + locked
    assert seen["owners"]["made"] == uid
    assert 20 < int(forks) < 32
    assert "refused" in memory
    assert node == "42\n"


def test_a_command_never_runs_as_root_nor_makes_a_file_that_would(workspace, model):
    with attached(workspace, open_terminal(workspace)) as screen:
        screen.run("cp /usr/bin/true tool; chmod u+s tool; chmod g+s tool")
        screen.socket.send(b"exit\n")
        screen.ending()

    status = (workspace.root / "tool").stat()
    assert not (status.st_uid == 0 and status.st_mode & 0o6000)
    assert "Permission denied" in run_command(workspace, model, "cat /proc/slabinfo")["text"]


@pytest.mark.parametrize("as_git_does", [False, True])
def test_replacing_a_hidden_file_ends_the_sandbox_that_it_would_be_shown_to(workspace, as_git_does):
    (workspace.root / ".env").write_text("old")
    with attached(workspace, open_terminal(workspace)) as screen:
        screen.run("true")
        if as_git_does:  # The new file may get the number of the old one.
            (workspace.root / ".env").unlink()
        (workspace.root / "draft").write_text("new")
        (workspace.root / "draft").rename(workspace.root / ".env")

        assert "hidden file was replaced" in screen.ending()["reason"]
    eventually(lambda: not workspace.api.get(f"{workspace.path}/terminals")["items"])
