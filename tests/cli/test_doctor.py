import json

from harness.prompt import Machine
from harness.provider import MockProvider


def findings(done):
    return {found["name"]: found for found in json.loads(done.stdout)["items"]}


def test_a_running_server_is_checked_through_its_api(server):
    found = findings(server.cli("doctor", "--json", expect=None))
    assert {found[name]["state"] for name in ("Postgres", "Services", "Sandbox", "Policy")} == {"ok"}
    assert "bubblewrap" in found["Sandbox"]["says"]


def test_each_fault_is_named_with_its_mend_and_nothing_is_started(tmp_path, model):
    (tmp_path / "policy.yaml").write_text("rules:\n  - tool: read_file\n    acton: ALLOW\n")
    config = {
        "model": {"provider": "openai-compatible", "model": "absent", "endpoint": model.url},
        "policy": {"path": str(tmp_path / "policy.yaml")},
        "listen": f"127.0.0.1:{model.server_port}",
        "sandbox": "bubblewrap",
    }
    machine = Machine(tmp_path, model, config)
    found = findings(machine.cli("doctor", "--json", expect=1))
    assert "policy.yaml:3" in found["Policy"]["says"]
    assert "scripted" in found["Model"]["mend"] and "--listen" in found["Services"]["mend"]
    assert found["Sandbox"]["state"] == "ok"
    assert [file.name for file in machine.data.iterdir()] == ["config.yaml"]


def test_a_broken_config_is_a_finding_with_its_line(tmp_path, model):
    done = Machine(tmp_path, model, {"modle": {}}).cli("doctor", expect=1)
    assert "✗ Config" in done.stdout and "config.yaml:1" in done.stdout


def test_a_model_that_cannot_call_tools_is_a_warning_that_names_one_that_can(tmp_path, model):
    with MockProvider() as ollama:
        ollama.be_ollama(chatty=["completion"], able=["completion", "tools"])
        config = {
            "model": {"model": "chatty", "endpoint": ollama.url},
            "sandbox": "bubblewrap",
            "listen": "127.0.0.1:0",
        }
        found = findings(Machine(tmp_path, model, config).cli("doctor", "--json"))["Model"]
    assert "cannot call tools" in found["says"] and found["mend"].endswith(": able")
