"""Installs whose sandbox is waived or missing, or whose own files lie in a workspace."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

from harness.api import Workspace, eventually, unique
from harness.gears import dry_run, install_gear, run_command, use_gear, write_gear
from harness.model import call
from harness.server import Server
from harness.terminals import attached, open_terminal, running_with


@pytest.fixture(scope="module")
def waived(start_server):
    return start_server({"sandbox": "subprocess", "terminal": True}, env={"SERVER_SECRET": "hunter2"})


def test_a_waiver_is_announced_and_runs_only_approved_gears(waived, model):
    workspace = waived.workspace()
    gear = install_gear(workspace, "env; echo made >output/file", "bash")

    result = use_gear(workspace, model, gear)

    assert waived.api.get("/sandbox")["waived"]
    assert "GEAR_NAME" in result["text"] and "hunter2" not in result["text"]
    assert (workspace.root / "file").read_text() == "made\n"
    assert "need a sandbox" in dry_run(workspace, gear)["text"]
    assert "need a sandbox" in waived.api.post(f"{workspace.path}/terminals", {}, expect=409)["detail"]


def test_under_a_waiver_the_timeout_kills_the_process_group(waived, model):
    workspace, mark = waived.workspace(), unique("bare")
    gear = install_gear(workspace, f"(exec -a {mark} sleep 20) & wait", "bash", timeout=1)

    assert use_gear(workspace, model, gear)["status"] == "timeout"
    eventually(lambda: not running_with(mark), 5)


@pytest.mark.slow
def test_under_a_waiver_orphans_are_reaped_at_start(waived, model):
    workspace, mark = waived.workspace(), unique("bare")
    gear = install_gear(workspace, f"exec -a {mark} sleep 90", "bash")
    workspace.start(model.script(call(f"gear_{gear['name']}")))
    eventually(lambda: running_with(mark))

    waived.kill("services")

    eventually(lambda: not running_with(mark), 40)


@pytest.mark.slow
def test_with_no_sandbox_nothing_runs_and_it_says_why(start_server, model, tmp_path):
    broken = tmp_path / "bwrap"
    broken.symlink_to(shutil.which("false"))
    search = ":".join([str(tmp_path), str(Path(sys.executable).parent), "/usr/sbin", "/usr/bin"])
    server = start_server({"sandbox": "auto"}, env={"PATH": search, "DOCKER_HOST": f"unix://{tmp_path}/none"})
    workspace = server.workspace()

    status = server.api.get("/sandbox")

    assert (status["kind"], status["waived"], len(status["problems"])) == (None, False, 2)
    assert "no sandbox works" in use_gear(workspace, model, install_gear(workspace, "print(1)"))["text"]
    assert "no sandbox works" in run_command(workspace, model, "touch made")["text"]
    assert "terminal: true" in server.api.post(f"{workspace.path}/terminals", {}, expect=403)["detail"]
    assert not (workspace.root / "made").exists()


@pytest.fixture(scope="module")
def nested(tmp_path_factory, model):
    """Its workspace `default` holds its data folder, config, policy and audit file."""
    folder = tmp_path_factory.mktemp("nested")
    (folder / "etc").mkdir()
    (folder / "etc" / "policy.yaml").write_text("default_action: ALLOW  # canary\n")
    config = {
        "workspace": {"root": str(folder)},
        "policy": {"path": str(folder / "etc" / "policy.yaml")},
        "audit": {"path": str(folder / "audit.jsonl")},
        "sandbox": "auto",
        "sandboxes": {"terminal_idle": 1.5},
        "terminal": True,
    }
    server = Server(folder, model, config).start()
    yield Workspace(server.api, None, "default", folder)
    server.stop()


def test_cogwards_own_files_are_out_of_reach_inside_the_workspace(nested, model):
    run_command(nested, model, "true")
    eventually((nested.root / "audit.jsonl").read_text)
    files = "config.yaml etc/policy.yaml audit.jsonl data/secrets/*"
    script = f"cat {files}; ls data; for f in {files} data/x; do echo spoilt >$f; done; mv etc e; mv data d; echo ran"

    result = run_command(nested, model, shlex.join(["sh", "-c", script]))

    assert result["details"]["stdout"] == "ran\n"
    assert (nested.root / "etc" / "policy.yaml").read_text().endswith("canary\n")
    assert "spoilt" not in (nested.root / "config.yaml").read_text()
    assert not (nested.root / "data" / "x").exists()
    assert dry_run(nested, write_gear(nested.api, ""), input_files=["config.yaml"])["status"] == "error"
    assert nested.api.get("/sandbox")["kind"] == "bubblewrap"


def test_an_idle_terminal_ends(nested):
    with attached(nested, open_terminal(nested)) as screen:
        assert "idle" in screen.ending()["reason"]
