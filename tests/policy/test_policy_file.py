import subprocess

import pytest

from harness.api import eventually
from harness.model import call
from harness.server import COGWARD, clean_environment
from harness.tables import read_models

ALLOWS = "rules:\n  - {name: free, tool: write_file, action: ALLOW}\n"
DENIES = "rules:\n  - {name: never, tool: write_file, action: DENY}\n"
BROKEN = "rules:\n  - {tool: write_file, action: ALLOW, argumnets: {path: a}}\n"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "policy.yaml"
    path.write_text(ALLOWS)
    return path


@pytest.fixture(scope="module")
def server(start_server, file):
    return start_server({"policy": {"path": str(file)}})


def writes(server, model):
    workspace = server.workspace()
    workspace.run(model.script(call("write_file", path="a", content="")))
    return (workspace.root / "a").exists()


def test_the_file_reloads_and_a_broken_one_leaves_the_old_in_force(server, model, api, file):
    assert writes(server, model)

    file.write_text(DENIES)
    eventually(lambda: api.get("/policy")["text"] == DENIES)
    assert not writes(server, model)

    file.write_text(BROKEN)
    assert f"{file}:2: unknown key" in eventually(lambda: api.get("/policy")["problem"])
    assert "version 2 stays in force" in server.cli("policy", "show").stderr
    assert "the policy file is broken" in server.log.read_text()
    assert not writes(server, model)

    file.unlink()
    eventually(lambda: "cannot read" in api.get("/policy")["problem"])
    assert api.get("/policy")["text"] == DENIES

    file.write_text(ALLOWS)
    eventually(lambda: api.get("/policy")["problem"] is None)
    assert writes(server, model)


def test_the_api_does_not_overrule_the_file(api):
    body = {"text": "default_action: ALLOW", "version": api.get("/policy")["version"]}
    assert "edit that file" in api.put("/policy", body, expect=409)["detail"]


def test_a_rebuild_keeps_the_versions(server):
    before = [row for row in read_models(server) if row[0] == "policy.versions"]
    server.cli("rebuild")
    assert [row for row in read_models(server) if row[0] == "policy.versions"] == before != []


@pytest.mark.slow
def test_a_restart_keeps_the_last_sound_file_until_the_setting_goes(server, file):
    server.stop()
    file.write_text(BROKEN)
    found = server.start().api.get("/policy")
    assert (found["text"], bool(found["problem"])) == (ALLOWS, True)

    server.stop()
    server.config.write_text(server.config.read_text().replace(f"path: {file}", "path:"))
    assert server.start().api.get("/policy")["source"] == "default"

    file.write_text(DENIES)
    assert "is in force" in server.cli("policy", "set", file).stdout
    assert server.api.get("/policy")["text"] == DENIES


@pytest.mark.slow
def test_with_no_sound_file_before_it_the_server_does_not_start(tmp_path):
    (tmp_path / "policy.yaml").write_text(BROKEN)
    environment = clean_environment() | {"COGWARD_POLICY_PATH": str(tmp_path / "policy.yaml")}
    command = [*COGWARD, "up", "--data", tmp_path / "data", "--listen", "127.0.0.1:0"]

    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=100, check=False)

    assert done.returncode != 0
    assert "policy.yaml:2: unknown key 'argumnets'" in done.stderr
