"""Someone who never runs `cogward up`."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from harness.api import eventually
from harness.model import Reply, call
from harness.prompt import Machine, Prompt, family_of, living
from harness.provider import MockProvider, ollama_lines


@pytest.fixture(scope="module")
def machine(tmp_path_factory, model):
    home = tmp_path_factory.mktemp("home")
    (home / "mine").mkdir()
    config = {
        "model": {"provider": "openai-compatible", "model": "scripted", "endpoint": model.url},
        "workspace": {"root": str(home / "mine")},
        "sandbox": "bubblewrap",
        "drain": 1,
    }
    return Machine(home, model, config)


@pytest.mark.parametrize("where", [".", "..", "/"])
def test_the_home_folder_and_all_above_it_are_refused_before_anything_starts(tmp_path, model, where):
    machine = Machine(tmp_path, model)
    assert "--folder" in machine.cli("run", "Look around", cwd=tmp_path / where, expect=2).stderr
    assert not machine.data.exists()


def test_other_commands_make_no_install_by_mistake(tmp_path, model):
    machine = Machine(tmp_path, model)
    assert "cogward up" in machine.cli("runs", "list", expect=7).stderr
    assert not machine.data.exists()


@pytest.mark.slow
def test_a_run_on_the_current_folder_is_approved_and_audited_by_later_commands(machine, model):
    folder = machine.folder("shop")
    prompt = model.script(call("write_file", path="out.txt", content="hi"), "Written.")
    waiting = machine.cli("run", "--json", prompt, cwd=folder, expect=3)
    assert f"Folder {folder} · model scripted" in waiting.stderr
    assert not (machine.data / "run").exists()

    assert (
        "Written."
        in machine.cli("approvals", "approve", json.loads(waiting.stdout)["approvals"][0]["id"]).stdout
    )
    assert (folder / "out.txt").read_text() == "hi"
    assert "write_file" in machine.cli("audit", "export").stdout
    machine.cli("audit", "verify")
    assert prompt in machine.cli("threads", "list", cwd=folder).stdout
    assert str(machine.home / "mine") in machine.cli("workspaces", "show", "default").stdout


@pytest.mark.slow
def test_folders_of_one_name_share_a_server_that_lasts_until_the_last_command_ends(machine, model):
    gates = threading.Event(), threading.Event()
    prompts = [model.script(Reply("Reading", [call("read_file", path="id")], gate=gate)) for gate in gates]
    folders = machine.folder("a/app", id="first"), machine.folder("b/app", id="second")
    with (
        Prompt(["run", prompts[0]], machine.env, folders[0]) as first,
        Prompt(["run", prompts[1]], machine.env, folders[1]) as second,
    ):
        first.expect("Reading")
        second.expect("Reading")
        family = family_of(machine.data)
        assert "another cogward command" in machine.cli("up", "--listen", "127.0.0.1:0", expect=6).stderr
        for gate, screen in zip(gates, (first, second), strict=True):
            gate.set()
            assert screen.exit_code() == 0
    assert [model.results(prompt) for prompt in prompts] == [["first"], ["second"]]
    assert not living(family)


@pytest.mark.slow
def test_a_killed_command_leaves_no_server_and_its_run_goes_on_later(machine, model):
    gate = threading.Event()
    with Prompt(
        ["run", model.script(Reply("Half way", gate=gate))], machine.env, machine.folder("killed")
    ) as screen:
        screen.expect("Half")
        family = family_of(machine.data)
    eventually(lambda: not living(family), 60)
    gate.set()
    assert "Half way" in machine.cli("runs", "watch").stdout


@pytest.mark.slow
def test_a_config_other_than_the_running_servers_is_refused(server, workspace, tmp_path):
    (tmp_path / "strict.yaml").write_text("")
    done = server.cli("run", "--config", tmp_path / "strict.yaml", "-w", workspace.name, "Hello", expect=6)
    assert str(server.config) in done.stderr


@pytest.mark.slow
def test_a_waiting_run_goes_on_under_the_config_that_it_began_with(tmp_path, model):
    machine = Machine(tmp_path, model)
    folder = machine.folder("shop", **{"a.txt": "private"})
    (tmp_path / "policy.yaml").write_text("rules: [{tool: write_file, action: PROMPT}]")
    (tmp_path / "strict.yaml").write_text("policy: {path: policy.yaml}\nsandbox: bubblewrap\n")
    prompt = model.script(call("write_file", path="b.txt", content="b"), call("read_file", path="a.txt"))
    waiting = machine.cli("run", "--config", "../strict.yaml", "--json", prompt, cwd=folder, expect=3)
    approval = json.loads(waiting.stdout)["approvals"][0]["id"]
    machine.cli("models", "discover")
    assert "DENY   read_file" in machine.cli("approvals", "approve", approval).stderr


@pytest.mark.parametrize(("text", "mentioned"), [("policy: {path: p.yaml}", True), ("theme: dark", False)])
def test_a_config_in_the_folder_is_mentioned_and_not_read(tmp_path, model, text, mentioned):
    machine = Machine(tmp_path, model)
    folder = machine.folder("shop", **{"config.yaml": text})
    assert ("--config config.yaml" in machine.cli("mcp", "list", cwd=folder).stderr) == mentioned


@pytest.mark.slow
def test_a_named_folder_has_the_configs_mcp_servers_and_is_reviewed_at_the_prompt(tmp_path, model):
    awkward = Path(__file__).parents[1] / "mcp_servers" / "awkward_server.py"
    servers = {"one": {"command": sys.executable, "args": [str(awkward)]}, "gone": {"command": "no-such"}}
    machine = Machine(tmp_path, model, {"mcp": {"servers": servers}, "sandbox": "bubblewrap"})
    folder = machine.folder("shop")
    prompt = model.script(call("one__put", path="a.txt", text="hi"), "Put.")

    assert "MCP server gone" in machine.cli("run", "--folder", folder, prompt, expect=3).stderr
    with Prompt(["approvals", "review"], machine.env, folder) as screen:
        screen.expect("Allow it?")
        screen.type("y\n")
        assert screen.exit_code() == 0

    assert (folder / "a.txt").read_text() == "hi"


def test_advice_names_the_program_by_its_path_unless_it_is_on_path(tmp_path, model):
    program = Path(sys.executable).with_name("cogward")

    def advice(path):
        env = Machine(tmp_path, model).env | {"PATH": str(path)}
        return subprocess.run([program, "runs", "list"], env=env, capture_output=True, text=True, check=False)

    assert f"`{program} up`" in advice(os.defpath).stderr
    assert "`cogward up`" in advice(program.parent).stderr


@pytest.mark.slow
def test_a_model_that_cannot_call_tools_is_never_chosen(tmp_path, model):
    with MockProvider() as ollama:
        machine = Machine(tmp_path, ollama, {"sandbox": "bubblewrap", "drain": 1})
        folder = machine.folder("shop")
        ollama.be_ollama(chatty=["completion"])
        assert "cannot call tools: chatty" in machine.cli("run", "Hello", cwd=folder, expect=7).stderr

        ollama.be_ollama(chatty=["completion"], able=["completion", "tools"])
        ollama.answers.append(ollama_lines({"content": "Hi."}))
        assert "Hi." in machine.cli("run", "Hello", cwd=folder).stdout
        assert [chat.body["model"] for chat in ollama.chats] == ["able"]
