import json
from pathlib import Path

import pytest

from harness.prompt import Machine, Prompt

pytestmark = pytest.mark.slow


@pytest.fixture
def machine(tmp_path, model):
    machine = Machine(tmp_path, model)
    machine.env |= {"TMPDIR": str(tmp_path), "COGWARD_SANDBOX": "bubblewrap"}
    return machine


def test_a_local_model_that_falls_short_is_followed_by_the_script_and_the_audit_names_no_person(machine):
    done = machine.cli("demo", "--json")
    assert "Found the model scripted" in done.stderr and "left these out" in done.stderr
    shown = json.loads(done.stdout)
    assert len(shown["steps"]) == 5 and all(shown["steps"].values()) and shown["audit"]["ok"]
    folder = Path(shown["folder"])
    assert "no version bound: requests, date-fns" in (folder / "shop" / "REPORT.md").read_text()
    [write] = [
        r
        for r in map(json.loads, (folder / "audit.jsonl").read_text().splitlines())
        if r.get("tool_name") == "write_file"
    ]
    assert "demo-script" in json.dumps(write["permission_events"])
    machine.cli("audit", "verify", folder / "audit.jsonl")
    assert not machine.data.exists() and list(machine.home.iterdir()) == [folder]


def test_the_team_forges_a_gear_that_a_person_approves_and_then_uses_it(machine):
    with Prompt(["demo", "team", "--scripted"], machine.env) as screen:
        for wire in (1, 2):
            screen.expect("Allow it?", times=wire)
            screen.type("y\n")
        screen.expect("Approve digest")
        assert "csv.DictReader" in screen.text
        screen.type("y\n")
        assert screen.exit_code() == 0, screen.text
        assert "The best seller is tea, with 1800 of 3035 cents." in screen.text
        assert "✓ The audit verifies" in screen.text and "✗" not in screen.text
