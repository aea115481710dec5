import json
import subprocess
import sys

import pytest

from harness.api import unique
from harness.model import call


def as_json(server, *arguments):
    return json.loads(server.cli(*arguments, "--json").stdout)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-P", "-X", "importtime", "-m", "cogward_cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "approvals" in done.stdout
    assert not imported & {"httpx", "msgspec", "yaml", "asyncio", "rich", "textual"}


@pytest.mark.slow
def test_a_team_is_built_and_taken_down_from_the_command_line(server, api):
    name = unique("ws")
    server.cli("workspaces", "create", name, "--model", "scripted")
    server.cli(
        "agents", "create", "coder", "-w", name, "--role", "You code.", "--seed", 7, "--tool", "read_*"
    )
    changed = as_json(server, "agents", "update", "coder", "-w", name, "--temperature", 0)
    assert (changed["sampling"], changed["tools"]) == ({"seed": 7, "temperature": 0}, ["read_*"])
    server.cli("wires", "draw", "orchestrator", "coder", "-w", name)
    assert server.cli("wires", "list", "-w", name).stdout.split()[2:] == ["orchestrator", "coder"]
    server.cli("wires", "cut", "orchestrator", "coder", "-w", name)
    assert api.get(f"/workspaces/{name}/wires")["items"] == []

    assert "--yes" in server.cli("workspaces", "delete", name, expect=2).stderr
    server.cli("workspaces", "delete", name, "--yes")
    assert len(server.cli("workspaces", "show", name, expect=5).stderr.splitlines()) == 1


def test_runs_and_threads_are_listed_shown_and_cancelled(server, workspace, model):
    workspace.add_agent("writer")
    task = model.script(call("write_file", path="a.txt", content="a"))
    run = workspace.run(model.script(call("delegate", agent="writer", task=task)), thread="plan")
    assert run["id"] in server.cli("runs", "list", "-w", workspace.name, "--status", "waiting").stdout
    assert as_json(server, "runs", "cancel", run["id"])["status"] == "cancelled"
    shown = server.cli("runs", "show", run["id"]).stdout
    assert '    PROMPT write_file path="a.txt"' in shown and "Cancelled" in shown
    assert f"writer takes: {task}" in server.cli("threads", "show", "plan", "-w", workspace.name).stdout


def test_a_new_link_signs_in_once(server):
    code = server.cli("link").stdout.strip().rpartition("#")[2]
    server.client(None).post("/session", {"code": code})
    server.client(None).post("/session", {"code": code}, expect=401)


def test_a_role_file_is_read_as_saved_or_refused(server, api, workspace, tmp_path):
    file = tmp_path / "role.md"
    update = ("agents", "update", "orchestrator", "-w", workspace.name, "--role-file", file)
    file.write_bytes("Réponds.\r\nMerci.".encode("utf-8-sig"))
    assert as_json(server, *update)["role"] == "Réponds.\nMerci."
    file.write_bytes("Réponds.".encode("cp1252"))
    assert "not UTF-8" in server.cli(*update, expect=2).stderr
    assert api.get(f"/workspaces/{workspace.id}/agents/orchestrator")["role"] == "Réponds.\nMerci."
