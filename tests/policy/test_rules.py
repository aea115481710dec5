import json
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogward_policy.boundaries import bounded
from cogward_policy.rules.evaluator import Policies, evaluate
from cogward_policy.rules.facts import NOWHERE, Facts
from cogward_policy.rules.reading import default_text, read
from cogward_proto import catalog
from cogward_proto.agents import AGENT_CREATE, AGENT_UPDATE, DELEGATE, WIRE_CREATE
from cogward_proto.calls import Place
from cogward_proto.commands import EXECUTE_COMMAND
from cogward_proto.errors import RefusedError
from cogward_proto.files import READ_FILE, WRITE_FILE
from cogward_proto.files import SEARCH_FILES as SEARCH
from cogward_proto.tools import Effect, Tool

PLACE = Place(workspace=NOWHERE.workspace, root="/home/me/project", hidden=[])
ALLOW_ALL = "default_action: ALLOW"
MCP = Tool(
    name="files_read_many",
    description="",
    owner="executor",
    effects=frozenset({Effect.GOES_OUTWARD}),
    arguments=dict,
    json_schema={"properties": {"dry": {"default": False}}},
    paths=("paths",),
    server="files",
    original="read.many",
)
GEAR = replace(MCP, name="gear_x", server=None, original=None, effects=frozenset({Effect.RUNS_GEAR}))


def ruling(policy, tool, own=None, taint="none", **arguments):
    arguments = bounded(tool, arguments, PLACE)
    call = Facts(tool, arguments, tool.effects, taint, PLACE)
    return evaluate(Policies(read(policy), own and read(own)), call)


def matches(action, conditions, tool, **arguments):
    policy = f"rules: [{{name: it, action: {action}, {conditions}}}]"
    return ruling(policy, tool, **arguments).rule == "it"


def holds(action, test, tool, **arguments):
    return matches(action, f"tool: '*', arguments: {{{test}}}", tool, **arguments)


def test_a_policy_written_for_cognis_loads_and_the_first_match_wins():
    policy = """
        version: "0.1"
        default_action: DENY
        rules:
          - {name: look, tool: "read_file", action: ALLOW, reason: "Looking is fine"}
          - {name: code, tool: "write_file", action: PROMPT, risk: HIGH, arguments: {path: "src/"}}
          - {name: late, tool: "read_file", action: DENY}
    """
    assert ruling(policy, READ_FILE, path="a")[:3] == ("ALLOW", "look", "Looking is fine")
    assert ruling(policy, WRITE_FILE, path="src/a").risk == "HIGH"
    assert ruling(policy, WRITE_FILE, path="a")[:2] == ("DENY", "default_action")


@pytest.mark.parametrize("action", ["ALLOW", "DENY"])
@pytest.mark.parametrize(
    "written", ["src/", "src", "./src", "{folder: src}", "/home/me/project/src", "src/**"]
)
def test_a_rule_on_a_folder_holds_in_every_spelling_and_for_no_neighbour(action, written):
    for path in ("src/a", "./src/a", "docs/../src/a", "/home/me/project/src/a", "/workspace/src//b/c"):
        assert holds(action, f"path: {written if '{' in written else repr(written)}", READ_FILE, path=path)
    for path in ("src2/a", "a/src/b", "src/../a", "."):
        assert not holds(
            action, f"path: {written if '{' in written else repr(written)}", READ_FILE, path=path
        )


@pytest.mark.parametrize(
    ("test", "tool", "arguments", "allows", "denies"),
    [
        ("path: src/", READ_FILE, {"path": "SRC/a"}, False, True),
        ("path: /src", READ_FILE, {"path": "src/a"}, False, True),
        ("path: .", READ_FILE, {"path": "a/b"}, True, True),
        ("paths: src/", MCP, {"paths": ["src/a", "src/b"]}, True, True),
        ("paths: src/", MCP, {"paths": ["src/a", "docs/b"]}, False, True),
        ("paths: [src/, docs/]", MCP, {"paths": ["src/a", "docs/b"]}, True, True),
        ("paths: src/", MCP, {"paths": []}, False, False),
        ("paths: src/", MCP, {}, False, False),
        ("path: a/b/", SEARCH, {}, False, True),
        ("path: a/b/", SEARCH, {"path": "a"}, False, True),
        ("path: a/b/", SEARCH, {"path": "a/c"}, False, False),
        ("path: {equals: a/b}", SEARCH, {"path": "a"}, False, True),
        ("path: 'db/*.sql'", SEARCH, {"path": "db"}, False, True),
        ("path: 'db/*.sql'", SEARCH, {"path": "db/notes.md"}, False, False),
        ("path: '*.sql'", SEARCH, {"path": "docs"}, False, True),
        ("paths: '*.sql'", replace(MCP, recursive=True), {"paths": ["a.md"]}, False, False),
        ("paths: a/b/", replace(MCP, recursive=True), {"paths": ["a"]}, False, True),
        ("path: '*.md'", READ_FILE, {"path": "docs/.a.md"}, True, True),
        ("path: '*.md'", READ_FILE, {"path": "a.md/run.sh"}, False, True),
        ("path: '*.md'", READ_FILE, {"path": "a.md\n"}, False, False),
        ("path: {glob: 'docs/*.{md,txt}'}", READ_FILE, {"path": "docs/é.txt"}, True, True),
        ("path: {glob: 'docs/*.md'}", READ_FILE, {"path": "docs/a/b.md"}, False, False),
        ("path: {glob: 'docs/**/[a-c].md'}", READ_FILE, {"path": "docs/b.md"}, True, True),
        ("path: {folder: docs, glob: '*.md'}", READ_FILE, {"path": "a.md"}, False, False),
        ("path: {regex: '^(a+)+$'}", READ_FILE, {"path": "a" * 4000 + "!"}, False, False),
        ("file: src/", MCP, {"file": "/workspace/x/../src/a"}, True, True),
        ("file: {folder: .}", MCP, {"file": "../a"}, False, False),
        (
            "command: {argv_prefix: [git, status]}",
            EXECUTE_COMMAND,
            {"command": "git  'status' -s"},
            True,
            True,
        ),
        ("command: {argv_prefix: git status}", EXECUTE_COMMAND, {"command": "git statusx"}, False, False),
        ("command: {argv_prefix: [[ls], [rm]]}", EXECUTE_COMMAND, {"command": "/bin/rm a"}, False, True),
        ("command: {argv_prefix: ls}", EXECUTE_COMMAND, {"command": "./ls"}, False, True),
        ("command: rm", EXECUTE_COMMAND, {"command": "rm -r a"}, False, True),
        ("command: git status", EXECUTE_COMMAND, {"command": 'git "status"'}, True, True),
        ("command: {regex: '^git push'}", EXECUTE_COMMAND, {"command": "g'it'  push"}, True, True),
        ("command: 'ls *'", EXECUTE_COMMAND, {"command": "ls a/b"}, True, True),
        ("cwd: .", EXECUTE_COMMAND, {"command": "ls"}, True, True),
        ("n: {min: 1, max: 10}", MCP, {"n": 10}, True, True),
        ("n: {min: 1, max: 10}", MCP, {"n": 10.5}, False, False),
        ("n: {min: 100}", MCP, {"n": "1e3"}, True, True),
        ("n: {min: 100}", MCP, {"n": "lots"}, False, True),
        ("n: {one_of: [1.10, main]}", MCP, {"n": "1.10"}, True, True),
        ("n: {one_of: [1.10, main]}", MCP, {"n": 1.1}, True, True),
        ("n: 1", MCP, {"n": True}, False, False),
        ("dry: no", MCP, {}, True, True),
        ("edits.kind: add", MCP, {"edits": [{"kind": "add"}, {}]}, False, True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_argument_test_leans_the_way_of_its_rule(test, tool, arguments, allows, denies):
    found = [holds(action, test, tool, **arguments) for action in ("ALLOW", "DENY", "PROMPT")]
    assert found == [allows, denies, denies]


@pytest.mark.parametrize(
    ("conditions", "tool", "allows", "denies"),
    [
        ("tool: 'read_*'", READ_FILE, True, True),
        ("tool: [a, read.many]", MCP, True, True),
        ("tool: Read_File", READ_FILE, False, True),
        ("server: files", MCP, True, True),
        ("server: git, tool: read.many", MCP, False, False),
        ("server: '*'", READ_FILE, False, False),
        ("server: builtin", READ_FILE, True, True),
        ("server: builtin", replace(MCP, server="builtin"), False, True),
        ("effects: writes_files", WRITE_FILE, True, True),
        ("effects: writes_files", EXECUTE_COMMAND, False, True),
        ("effects: runs_commands", EXECUTE_COMMAND, True, True),
        ("effects: changes_state", AGENT_UPDATE, False, True),
        ("paths: secret/", MCP, True, True),
    ],
)
def test_rules_match_on_names_servers_and_effects(conditions, tool, allows, denies):
    found = [matches(action, conditions, tool, paths=["secret/a"]) for action in ("ALLOW", "DENY")]
    assert found == [allows, denies]


def test_the_default_policy_allows_reading_and_asks_before_changes():
    tools = {
        "ALLOW": [READ_FILE, AGENT_CREATE, DELEGATE, GEAR],
        "PROMPT": [
            WRITE_FILE,
            EXECUTE_COMMAND,
            AGENT_UPDATE,
            WIRE_CREATE,
            replace(MCP, effects=READ_FILE.effects),
        ],
        "DENY": [replace(GEAR, effects=frozenset())],
    }
    for action, some in tools.items():
        assert {ruling(default_text(), tool).action for tool in some} == {action}


def test_the_default_policy_has_a_rule_for_every_tool_that_agents_get():
    tools = [tool for tool in catalog.tools().values() if tool.audience != "people"]
    assert [tool.name for tool in tools if ruling(default_text(), tool).action == "DENY"] == []


@pytest.mark.parametrize(
    ("tool", "in_run", "in_history"),
    [
        (AGENT_CREATE, "DENY", "PROMPT"),
        (WRITE_FILE, "PROMPT", "PROMPT"),
        (EXECUTE_COMMAND, "PROMPT", "PROMPT"),
        (MCP, "PROMPT", "PROMPT"),
        (READ_FILE, "ALLOW", "ALLOW"),
        (DELEGATE, "ALLOW", "ALLOW"),
    ],
)
def test_no_rule_lifts_taint(tool, in_run, in_history):
    assert [ruling(ALLOW_ALL, tool, taint=taint).action for taint in ("run", "history")] == [
        in_run,
        in_history,
    ]


def test_no_rule_waives_a_tool_that_always_asks():
    tool = replace(MCP, always_asks=True)
    assert ruling(ALLOW_ALL, tool).action == "PROMPT"
    assert ruling("default_action: DENY", tool).action == "DENY"


def asking(approvers):
    return f"rules: [{{name: ask, tool: '*', action: PROMPT{approvers and ', approvers: ' + approvers}}}]"


def test_where_both_policies_ask_the_approver_must_meet_both():
    assert ruling(asking("admin"), WRITE_FILE, asking("other")).approvers == ("admin", "other")
    assert ruling(asking("admin"), WRITE_FILE, asking("")).approvers == ("admin",)
    assert ruling(asking(""), WRITE_FILE, asking("other"))[:2] == ("PROMPT", "workspace:ask")
    assert ruling(asking("requester"), WRITE_FILE, asking("other")).action == "DENY"


ACTIONS = ["ALLOW", "PROMPT", "DENY"]
RULES = st.builds(
    "{{action: {}, {}}}".format,
    st.sampled_from(ACTIONS),
    st.sampled_from(["tool: '*_file'", "effects: reads", "paths: a/", "paths: '*.md'", "server: builtin"]),
)
POLICIES = st.builds(
    lambda default, rules: f"{{default_action: {default}, rules: [{', '.join(rules)}]}}",
    st.sampled_from(ACTIONS),
    st.lists(RULES, max_size=4),
)


@given(
    POLICIES,
    POLICIES,
    st.sampled_from([READ_FILE, WRITE_FILE, SEARCH]),
    st.sampled_from(["a/b", "c.md", "."]),
)
def test_a_workspace_gets_the_stricter_of_the_two_policies(install, own, tool, path):
    alone = [ruling(policy, tool, path=path).action for policy in (install, own)]
    assert ruling(install, tool, own, path=path).action == max(alone, key=ACTIONS.index)


PATHS = [
    "src",
    "src/app",
    "SRC/App",
    "src/app/main.md",
    "docs",
    ".",
    "main.md",
    "ｓｒｃ/app",
    "sr",
    "docs/.env",
]
COMMANDS = [
    "git",
    "git log",
    "/bin/git  'log' -p",
    "GIT log",
    "npm test",
    "ｇit log",
    "git 'it is'",
    "git log | cat",
]
GLOBS = ["*.md", "**/app/*", "{src,docs}/*", "sr[cx]/app", "./src//*", "/workspace/src/*", "*/main.??", "src"]
REGEXES = ["^src/app", "srcs?", "docs|main", "(?i)SRC", r"\.env$", "git logs*", "^git l", "mainx{0}"]
TESTS = [
    *(
        f"paths: {test}"
        for test in (*PATHS, "/workspace/src", "./src/", "[sr, docs]", "{folder: src, glob: app}")
    ),
    *(f"paths: {{equals: {path}}}" for path in PATHS),
    *(f"paths: {{glob: '{glob}'}}" for glob in GLOBS),
    *(f"arguments: {{{name}: {{regex: '{regex}'}}}}" for name in ("path", "command") for regex in REGEXES),
    *(f'arguments: {{command: "{command}"}}' for command in (*COMMANDS, "git log*", "*test")),
    *(
        f"arguments: {{command: {{argv_prefix: {words}}}}}"
        for words in ("[/usr/bin/Git, log]", "[[git], [ls]]")
    ),
]
CALLS = [
    *((tool, {"path": path}) for tool in (READ_FILE, SEARCH) for path in PATHS),
    *((EXECUTE_COMMAND, {"command": command, "cwd": "src"}) for command in COMMANDS),
    *(
        (tool, {"paths": paths})
        for tool in (MCP, replace(MCP, recursive=True))
        for paths in (PATHS[3:5], ["src"], [])
    ),
    (MCP, {}),
]


def check_the_index(rules):
    rules = [*(("DENY", f"paths: other{n}") for n in range(9)), *rules]  # A short policy has no index.
    policy = read("rules:\n" + "".join(f"- {{tool: '*', action: {a}, {test}}}\n" for a, test in rules))
    for tool, arguments in CALLS:
        call = Facts(tool, arguments, tool.effects)
        walked = (rule.ruling for rule in policy.rules if not rule.mismatch(call))
        assert policy.rule_on(call) == next(walked, policy.default), (rules[9:], tool.name, arguments)


def test_the_index_skips_no_rule_that_matches():
    for test in TESTS:
        check_the_index([("ALLOW", test)])
        check_the_index([("DENY", test)])


@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.sampled_from(TESTS)), max_size=12))
def test_the_index_finds_the_rule_that_a_walk_through_all_rules_finds(rules):
    check_the_index(rules)


SCRAPS = [
    "src",
    "SRC",
    "app",
    "git",
    "log",
    "main",
    ".md",
    "**",
    "..",
    "{0}",
    "[a-z]",
    r"\.",
    *"/ .*?{},[]!^$|()'\\é",
]
ANY_TEXT = st.lists(st.sampled_from(SCRAPS) | st.sampled_from(SCRAPS[:6]), max_size=6).map("".join)
KEYS = ["folder", "glob", "regex", "equals", "argv_prefix", None]


@given(st.sampled_from(ACTIONS), st.sampled_from(["path", "command"]), st.sampled_from(KEYS), ANY_TEXT)
def test_any_text_in_a_test_is_refused_or_indexed_soundly(action, name, key, text):
    with suppress(RefusedError):
        check_the_index([(action, f"arguments: {json.dumps({name: {key: text} if key else text})}")])


@given(
    st.lists(
        st.tuples(
            st.integers(0, 10_000), st.integers(0, 12), st.text(":-{}[]&*!|>'\"#?, \n\t0a~", max_size=4)
        ),
        max_size=3,
    )
)
def test_a_damaged_policy_is_refused_or_can_rule(edits):
    text = "rules:\n" + "".join(f"- {{tool: '*', action: DENY, {test}}}\n" for test in TESTS[::9])
    for at, cut, junk in edits:
        text = text[: at % len(text)] + junk + text[at % len(text) + cut :]
    try:
        policy = read(text)
    except RefusedError:
        return
    for tool, arguments in CALLS:
        assert policy.rule_on(Facts(tool, arguments, tool.effects)).action in ACTIONS
