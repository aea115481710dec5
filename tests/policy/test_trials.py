import json
import re
import subprocess
from pathlib import Path
from textwrap import indent

import pytest

from cogward_policy.examples import run_cases
from cogward_policy.rules.evaluator import Policies
from cogward_policy.rules.reading import default_text, read
from cogward_policy.rules.review import review
from harness.api import unique
from harness.model import call
from harness.prompt import prompt_on
from harness.server import COGWARD, clean_environment

OWN = """\
default_action: ALLOW
rules:
  - {name: no_keys, paths: keys/, action: DENY}
  - {name: no_drop, tool: write_file, arguments: {content: {regex: DROP}}, action: DENY}
"""
CASES = """\
cases:
  - {tool: read_file, arguments: {path: a}, expect: allow}
  - {tool: read_file, arguments: {path: ../a}, expect: DENY, rule: boundary}
  - {tool: git_log, server: git, expect: PROMPT}
  - {name: wishful, tool: write_file, arguments: {path: a}, expect: ALLOW}
"""


def write(path, content=""):
    return call("write_file", path=path, content=content)


@pytest.fixture(scope="module")
def past(server, model):
    """A workspace with eight recorded calls, one of them approved and one erased."""
    workspace, api = server.workspace(), server.api
    api.put(f"{workspace.path}/policy", {"text": OWN, "version": 0})
    reads = [call("read_file", path=path) for path in ("docs/a", "docs/b\u2028", "keys/a", "../a", "gone")]
    writes = [write("a"), write("b", "x" * 5000 + "DROP"), write("c", "cgw_" + "0" * 64)]
    run = api.approve_all(workspace.start(model.script(reads, writes)))
    query = """select data->>'call' from log.events join log.contents on event = id
        where stream = $1 and type = 'call.decided.v1' and position('gone' in body) > 0"""
    api.post(f"/audit/calls/{server.sql(query, run['id'])[0][0]}/erase")
    return workspace


@pytest.mark.parametrize("against", ["policy", "record"])
def test_simulating_the_policy_in_force_changes_no_decision(past, api, against):
    report = api.post(f"{past.path}/policy/simulate", {"text": OWN, "against": against})

    counts = {key: report[key] for key in ("calls", "changed", "unchanged", "boundary", "erased", "redacted")}
    assert counts == {"calls": 8, "changed": 0, "unchanged": 5, "boundary": 1, "erased": 1, "redacted": 1}
    assert report["outdated"] == 0


def test_simulating_the_install_policy_covers_every_workspace(past, api):
    same = api.post("/policy/simulate", {"text": default_text()})
    closed = api.post("/policy/simulate", {"text": "default_action: DENY"})

    assert (same["changed"], same["calls"] >= 8) == (0, True)
    assert closed["changed"] >= 3


def test_a_simulation_groups_changes_by_rule_with_examples(server, past, api, tmp_path):
    draft = tmp_path / "draft.yaml"
    draft.write_text(OWN.replace("no_keys, paths: keys/", "no_docs, paths: docs/"))

    shown = server.cli("policy", "simulate", draft, "-w", past.name).stdout

    assert "3 of 8 recorded calls would be decided differently" in shown
    assert "2 calls: ALLOW (allow_reading) -> DENY (workspace:no_docs)" in shown
    assert "1 call: DENY (workspace:no_keys) -> ALLOW (allow_reading)" in shown
    assert 'read_file {"path":"docs/a"}' in shown
    assert "1 call: not decided again, because their text was erased" in shown
    assert api.get(f"{past.path}/policy")["text"] == OWN


def test_a_broken_draft_is_refused_with_its_line(api):
    assert "policy:1:" in api.post("/policy/simulate/stream", {"text": "rule: []"}, expect=400)["detail"]


def test_suggestions_are_narrow_and_leave_out_what_anyone_rejected(server, workspace, model, api):
    liked, mixed, rare = unique("liked"), unique("mixed"), unique("rare")
    writes = [write(f"{folder}/{n}.md", f"text {n}") for folder in (liked, mixed) for n in range(3)]
    commands = [call("execute_command", command=f"echo {liked}")] * 3
    run = workspace.run(model.script([write(f"{mixed}/no"), *writes, write(f"{rare}/a"), *commands]))
    api.answer(api.approvals(run)[0], allow=False)
    api.approve_all(run)

    found = json.loads(server.cli("policy", "suggest", "--json").stdout)["items"]

    assert not [rule for rule in found if mixed in rule["text"] or rare in rule["text"]]
    ours = [rule for rule in found if liked in rule["text"]]
    assert {rule["before"] for rule in ours} == {"ask_before_writes", "ask_before_commands"}
    text = default_text().replace(
        "rules:\n", "rules:\n" + "".join(indent(rule["text"], "  ") for rule in ours)
    )
    cases = f"""cases:
      - {{tool: write_file, arguments: {{path: {liked}/new.md}}, expect: ALLOW}}
      - {{tool: write_file, arguments: {{path: new.md}}, expect: PROMPT}}
      - {{tool: execute_command, arguments: {{command: echo {liked}}}, expect: ALLOW}}
      - {{tool: execute_command, arguments: {{command: echo {liked} more}}, expect: PROMPT}}"""
    assert api.post("/policy/test", {"cases": cases, "draft": {"text": text}})["failed"] == 0
    assert api.get("/policy")["version"] == 0


def offline(folder, *arguments):
    command = [*COGWARD, "policy", *arguments, "--data", folder / "none"]
    return subprocess.run(
        command, cwd=folder, env=clean_environment(), capture_output=True, text=True, check=False
    )


def test_policy_test_fails_on_a_wrong_expectation_with_no_server(tmp_path):
    (tmp_path / "cases.yaml").write_text(CASES)

    done = offline(tmp_path, "test", "cases.yaml")

    assert done.returncode == 1
    assert "cases.yaml:5: wishful: expected ALLOW, got PROMPT by ask_before_writes" in done.stdout
    assert "3 passed, 1 failed" in done.stdout


@pytest.mark.parametrize("case", ["tool: red_file", "tool: read_file, arguments: {paht: a}"])
def test_a_typo_in_a_case_does_not_pass_for_a_denial(api, case):
    refusal = api.post("/policy/test", {"cases": f"cases:\n  - {{{case}, expect: DENY}}"}, expect=400)
    assert refusal["detail"].startswith("cases:2: ")


def test_policy_check_names_file_and_line_with_no_server(tmp_path):
    (tmp_path / "p.yaml").write_text("rules:\n  - tool: a\n    action: ALOW\n")

    done = offline(tmp_path, "check", "p.yaml")

    assert done.returncode == 2
    assert "p.yaml:3:" in done.stderr
    assert "did you mean 'ALLOW'" in done.stderr


def test_the_manuals_policy_passes_the_manuals_cases():
    page = (Path(__file__).parents[2] / "docs" / "policy.md").read_text()
    policy, cases = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)

    assert review(policy, "policy").problems == []
    assert run_cases(Policies(read(policy)), cases, "cases").failed == 0


@pytest.mark.parametrize(
    "body",
    [
        {"tool": "x", "server": "y", "arguments": {"n": 2**70}},
        {"tool": "nothing"},
        {"tool": "x", "draft": {"text": "\0"}},
    ],
)
def test_explain_refuses_what_it_cannot_read(api, body):
    api.post("/policy/explain", body, expect=400)


def test_a_simulation_shows_a_progress_bar_at_a_terminal(server, past, tmp_path):
    (tmp_path / "draft.yaml").write_text(OWN)
    with prompt_on(server, "policy", "simulate", tmp_path / "draft.yaml", "-w", past.name) as terminal:
        terminal.expect("0 of 8 recorded calls")
        assert "####]  100%" in terminal.text
