import random

import pytest

from cogward_policy import examples
from cogward_policy.rules.evaluator import Policies
from cogward_policy.rules.reading import default_text, read
from cogward_policy.rules.review import review
from cogward_proto.policy_trials import ExampleCall
from cogward_settings.documents import read_text

CLEAN = """\
version: "0.1"
default_action: DENY
rules:
  - name: docs
    tool: write_file
    arguments:
      path: {folder: docs, glob: "*.{md,txt}"}
    action: ALLOW
  - name: git
    effects: [runs_commands]
    arguments:
      command:
        argv_prefix: [git, status]
        regex: "^git"
    action: PROMPT
    approvers: team-lead
    reason: Café
"""
CALLS = [
    ExampleCall(tool="write_file", arguments={"path": "docs/a.md"}),
    ExampleCall(tool="write_file", arguments={"path": "a.md"}),
    ExampleCall(tool="execute_command", arguments={"command": "git status"}),
    ExampleCall(tool="x", server="y", arguments={"path": ["a"], "command": {"a": 1}}),
]


def decisions(text):
    found = [examples.explain(Policies(read(text)), call) for call in CALLS]
    return [(each.action, each.rule, each.reason, each.approvers) for each in found]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("ALLOW", "allow").replace("PROMPT", "Prompt").encode(),
        CLEAN.replace('"0.1"', "0.1").encode(),
        CLEAN.replace("default_action: DENY", "default_action:").encode(),
        f"---\n{CLEAN}...\n".encode(),
    ],
    ids=range(7),
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, saved):
    (tmp_path / "p.yaml").write_bytes(saved)
    assert decisions(read_text(tmp_path / "p.yaml")) == decisions(CLEAN)


def rule(*lines):
    return "rules:\n  - action: ALLOW\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        (rule("tool: a", "argumnets: {path: a}"), 4, "did you mean 'arguments'"),
        (rule("tool: a", "tool: b"), 4, "repeated"),
        (rule("tool: a", "arguments:", "  path: {foldr: a}"), 5, "did you mean 'folder'"),
        (rule("effects: read"), 3, "did you mean 'reads'"),
        (rule("effects: reads", "tool:"), 4, "tool is empty"),
        (rule("tool: a", "server: ''"), 4, "server is empty"),
        (rule("tool: a", "effects: []"), 4, "effects is empty"),
        (rule("tool: a", "paths:"), 4, "paths is empty"),
        (rule("tool: a", "arguments:", "  path:"), 5, "path is empty"),
        (rule("tool: a", "arguments:", "  path: {}"), 5, "path is empty"),
        (rule("tool: a", "arguments:", "  path: ''"), 5, "path is empty"),
        (rule("tool: a", "arguments:", "  path:", "    glob: a", "    folder:"), 7, "folder is empty"),
        (rule("tool: a", "arguments: {command: {argv_prefix: [[]]}}"), 4, "argv_prefix is empty"),
        (rule("tool: a", "arguments: {command: {argv_prefix: [git log, ls]}}"), 4, "words of one command"),
        (rule("tool: a", "arguments: {a: {regex: '(?=x)'}}"), 4, "lookaround"),
        (rule("tool: a", "arguments: {path: 'src\\a'}"), 4, "with / between"),
        (rule("tool: a", "arguments: {n: {min: 2, max: 1}}"), 4, "min is above max"),
        (rule("tool: a, b"), 3, "a list of them"),
        (rule("tool: “write_file”"), 3, "curly quotes"),
        (rule("tool: a", "approvers: admin"), 4, "only a PROMPT"),
        (rule("name: all"), 2, "a rule needs"),
        ("rules:\n  - tool: a\n", 2, "action"),
        ("rules:\n\t- tool: a\n", 2, "not tabs"),
        (rule("tool: a", "paths: folder:src"), 4, "space after the colon"),
        (rule("tool: a", "paths: keys/\u200b"), 4, "zero-width"),
        (rule("tool: a", "paths: !keys src"), 4, "leading !"),
        (rule("tool: a", "paths: *.md"), 4, "starts with *"),
        (rule("tool: a", 'paths: {regex: "a\\.b"}'), 4, "single ones"),
        (rule("tool: a", 'name: "a\\nb"'), 4, "must be one line"),
        ("version: 1\ndefault_action:\xa0DENY\nrules: []\n", 3, "no-break space"),
        ("```yaml\nrules: []\n```\n", 1, "remove the ```"),
        ("# nothing yet\n", 1, "empty"),
    ],
)
def test_what_could_change_a_rule_is_an_error_with_its_line(text, line, says):
    (problem,) = review(text, "p.yaml").problems
    assert (problem.severity, problem.line) == ("error", line)
    assert problem.message.startswith(f"p.yaml:{line}: ")
    assert says in problem.message


@pytest.mark.parametrize(
    ("rules", "says"),
    [
        (["tool: 'read_*'", "tool: read_file"], "can never match: 'rule_1' on line 2"),
        (["effects: reads", "tool: read_file"], "can never match"),
        (["tool: write_file, paths: src/", "tool: write_file, paths: {folder: src/keys}"], "can never match"),
        (
            [
                "tool: a*, arguments: {c: {argv_prefix: git}}",
                "tool: a*, arguments: {c: {argv_prefix: git push}}",
            ],
            "never",
        ),
        (["tool: write_fiel"], "did you mean 'write_file'"),
        (["tool: write_file, arguments: {paht: a}"], "did you mean 'path'"),
        (["tool: write_file, effects: reads"], "can never match write_file"),
        (["tool: execute_command, arguments: {command: 'a | b'}"], "needs a shell"),
        (["tool: write_file, paths: {regex: docs}"], "anchor it"),
        (["tool: write_file, arguments: "], "nothing under"),
        (["tool: write_file, paths: src/a", "tool: write_file, paths: src/"], None),
        (["tool: read_file", "tool: 'read_*'"], None),
        (["tool: a, server: b", "tool: a, server: c"], None),
        (["effects: writes_files", "tool: execute_command"], None),
    ],
)
def test_check_warns_of_rules_that_do_not_do_what_they_seem_to(rules, says):
    found = review("rules:\n" + "".join(f"  - {{action: ALLOW, {each}}}\n" for each in rules), "p.yaml")
    assert found.ok
    assert [says in problem.message for problem in found.problems] == ([True] if says else [])


def test_the_default_policy_has_no_warning():
    assert review(default_text(), "default").problems == []


def test_a_damaged_policy_is_refused_with_its_name_or_else_decides_every_call():
    pieces = [
        *"[]{}:,-*&!|>'\"#\\/.\n\t\x00 é",
        "~",
        "<<: ",
        "*a",
        "&a ",
        "1e99",
        "null",
        "\n  ",
        "!!set ",
        "\\ud800",
    ]
    chance, loaded = random.Random(1), 0
    for _ in range(1500):
        text = CLEAN
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(["", *pieces]) + text[at + chance.choice([0, 0, 1, 5]) :]
        found = review(text, "p.yaml")
        assert all(problem.message.startswith("p.yaml") for problem in found.problems), text
        if found.ok:
            loaded += len(decisions(text)) == len(CALLS)
    assert 50 < loaded < 1400
