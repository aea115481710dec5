"""The fields of requests, YAML files, policies and schemas."""

import json

import pytest

from cogward_proto import (
    agents,
    audit,
    blueprints,
    context,
    credentials,
    doors,
    gears,
    limits,
    messages,
    models,
    people,
    policies,
    policy_trials,
    replays,
    runs,
    schemas,
    workspaces,
)  # fmt: skip
from harness.gears import install_gear, use_gear
from harness.memory import bind, save

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unharmed")]
ID = "00000000-0000-0000-0000-000000000000"
GEAR = {"name": "g", "description": "d", "runtime": "python", "code": "pass"}
AGENT, TOKEN = {"name": "a", "role": "r"}, {"name": "t"}
PROVIDER = {"name": "p", "kind": "ollama"}
CHECKPOINT = {
    "position": 1,
    "head": "0" * 64,
    "at": "2026-01-01T00:00:00Z",
    "key": "0" * 64,
    "signature": "0" * 128,
}

# A route, the rest of its body, a field, what is repeated in it (nothing, for a number), and its limit.
FIELDS = [
    ("POST {w}/runs", {}, "input", "a", runs.MAX_INPUT),
    ("POST {w}/agents", AGENT, "name", "a", messages.MAX_NAME),
    ("POST {w}/agents", AGENT, "role", "a", messages.MAX_PROSE),
    ("POST {w}/agents", AGENT, "tools", ["a"], agents.MAX_TOOL_GLOBS),
    ("PATCH {w}", {}, "description", "a", messages.MAX_LINE),
    ("PATCH {w}", {}, "hidden", ["a"], workspaces.MAX_HIDDEN),
    ("PATCH {w}", {}, "root", "/", workspaces.MAX_ROOT),
    ("PUT {w}/policy", {"version": 0}, "text", "a", policies.MAX_POLICY),
    ("POST {w}/replays", {}, "runs", [ID], replays.MAX_REPLAYED),
    ("POST {w}/triggers", {"name": "t", "message": "m"}, "callback", "a", messages.MAX_REMARK),
    ("POST /gears", GEAR, "description", "a", gears.MAX_GEAR_DESCRIPTION),
    ("POST /gears", GEAR, "tags", ["a"], gears.MAX_GEAR_TAGS),
    ("POST /gears", GEAR, "files", [{"path": "a", "content": ""}], gears.MAX_GEAR_FILES),
    ("POST /gears", GEAR, "timeout", 1, gears.MAX_GEAR_TIMEOUT),
    ("PUT /context/document", {"path": "a.md"}, "text", "a", context.MAX_DOCUMENT),
    ("PUT /context/document", {"text": "a"}, "path", "a", context.MAX_DOCUMENT_PATH),
    ("PUT /instructions/a", {}, "text", "a", context.MAX_INSTRUCTION),
    ("POST /users", {}, "name", "a", people.MAX_USER_NAME),
    ("POST /users", {"name": "u"}, "password", "a", people.MAX_PASSWORD),
    ("POST /users", {"name": "u"}, "teams", ["a"], people.MAX_TEAMS_AT_ONCE),
    ("POST /tokens", TOKEN, "workspaces", ["a"], credentials.MAX_TOKEN_WORKSPACES),
    ("POST /tokens", TOKEN, "days", 1, credentials.MAX_TOKEN_DAYS),
    ("POST /providers", PROVIDER, "api_key", "a", models.MAX_API_KEY),
    ("POST /models", {"provider": "p"}, "model", "a", messages.MAX_LABEL),
    ("POST /audit/verify", {}, "checkpoints", [CHECKPOINT], audit.MAX_CHECKPOINTS),
]


def names(refusal, most):
    return str(most) in refusal.replace(",", "")


@pytest.mark.parametrize(
    ("route", "rest", "field", "unit", "most"), FIELDS, ids=[f"{f[0]} {f[2]}" for f in FIELDS]
)
def test_a_field_past_its_limit_is_refused_with_that_limit(workspace, api, route, rest, field, unit, most):
    method, path = route.format(w=workspace.path).split()

    just_past = api.http.request(method, path, json=rest | {field: unit * (most + 1)})
    far_past = api.http.request(method, path, json=rest | {field: unit * max(3 * most, 50_000)})

    assert {just_past.status_code, far_past.status_code} <= {400, 413}
    assert names(just_past.json()["detail"], most), just_past.text


@pytest.mark.parametrize(
    ("route", "most"),
    [
        ("GET /api/v1/runs?limit", limits.MAX_PAGE),
        ("GET /api/v1{w}/replays?limit", limits.MAX_LONG_PAGE),
        ("POST /api/v1{w}/runs?wait", runs.MAX_WAIT),
        ("POST /mcp/{name}?wait", doors.MAX_MCP_WAIT),
    ],
)
def test_a_number_in_a_query_past_its_limit_is_refused(server, workspace, route, most):
    method, path = route.format(w=workspace.path, name=workspace.name).split()
    for number in (most + 1, 10**400):
        reply = server.api.http.request(method, f"{server.url}{path}={number}", json={"input": "Hello."})
        assert reply.status_code == 400


def test_a_long_key_or_chat_starts_no_run(server, workspace, api):
    key = {"Idempotency-Key": "k" * (runs.MAX_IDEMPOTENCY_KEY + 1)}
    chat = {
        "model": workspace.name,
        "messages": [{"role": "user", "content": "a"}] * (doors.MAX_CHAT_MESSAGES + 1),
    }

    keyed = api.http.post(f"{workspace.path}/runs", json={"input": "Hello."}, headers=key)
    chatted = api.http.post(f"{server.url}/v1/chat/completions", json=chat)

    assert names(keyed.text, runs.MAX_IDEMPOTENCY_KEY)
    assert names(chatted.text, doors.MAX_CHAT_MESSAGES)
    assert api.get(f"{workspace.path}/runs")["items"] == []


def doubling(first, template):
    return "\n".join(
        [f"a0: &a0 {first}", *(f"a{n}: &a{n} {template.format(f'*a{n - 1}')}" for n in range(1, 60))]
    )


def nested(depth):
    return "a: " + "[" * depth + "]" * depth


VALUES, DEEP = f"{limits.MAX_YAML_VALUES:,} keys and values", f"more than {limits.MAX_NESTING} deep"
YAML = {
    "just too deep": (nested(limits.MAX_NESTING), DEEP),
    "far too deep": (nested(400_000), DEEP),
    "just too many values": (f"a: [{'0,' * (limits.MAX_YAML_VALUES - 2)}]", VALUES),
    "doubling lists": (doubling("[0]", "[{0}, {0}]"), VALUES),
    "doubling merges": (doubling("{k: 0}", "{{<<: [{0}, {0}]}}"), VALUES),
    "repeated text": (
        f"a: &a {'a' * 200_000}\nb: [{'*a,' * 100_000}]",
        f"{limits.MAX_YAML // limits.MIB} MiB",
    ),
    "a circle": ("a: &a [*a]", "inside what it names"),
}


@pytest.mark.parametrize("case", YAML)
def test_yaml_that_would_swell_is_refused_and_changes_nothing(workspace, api, case):
    (text, says), before = YAML[case], api.http.get(f"{workspace.path}/export").text

    applied = api.post("/apply", {"text": text, "workspace": workspace.name}, expect=400)
    saved = api.put(f"{workspace.path}/policy", {"text": text, "version": 0}, expect=400)

    assert says in applied["detail"]
    assert says in saved["detail"]
    assert api.http.get(f"{workspace.path}/export").text == before


def test_a_file_full_of_values_is_refused_before_they_are_built(api):
    text = f"a: [{'0,' * (limits.MAX_YAML // 2 - 100)}]"

    assert VALUES in api.post("/apply", {"text": text}, expect=400)["detail"]


def test_a_file_on_disk_is_read_no_further_than_its_limit(server, tmp_path):
    with (file := tmp_path / "policy.yaml").open("wb") as huge:
        huge.truncate(limits.MAX_YAML * 100_000)

    assert "larger than 8 MiB" in server.cli("policy", "check", file, expect=None).stderr


def rules(*conditions):
    return {"rules": [{"tool": "a", "action": "DENY", "arguments": {"a": each}} for each in conditions]}


POLICIES = {
    "rules": (rules(*["a"] * (policies.MAX_RULES + 1)), policies.MAX_RULES),
    "terms": (rules(["a"] * policies.MAX_TERMS), policies.MAX_TERMS),
    "condition": (rules({"regex": "a" * (policies.MAX_CONDITION + 1)}), policies.MAX_CONDITION),
}
HEAVY = [rf"\pL{{400}}{n}" for n in range(1000)]  # Each compiles to a quarter of what all may.


@pytest.mark.parametrize("case", POLICIES)
def test_a_policy_past_a_limit_is_not_saved(workspace, api, case):
    policy, most = POLICIES[case]

    reply = api.http.put(f"{workspace.path}/policy", json={"text": json.dumps(policy), "version": 0})

    assert names(reply.json()["detail"], most), reply.text
    assert api.get(f"{workspace.path}/policy")["version"] == 0


def test_regexes_that_compile_to_too_much_are_refused(workspace, api):
    policy = {"text": json.dumps(rules({"regex": HEAVY})), "version": 0}
    schema = {"properties": {f"a{n}": {"pattern": pattern} for n, pattern in enumerate(HEAVY)}}
    assert len(HEAVY) * 400_000 > 100 * schemas.MAX_PATTERN_SIZE

    assert "too large together" in api.put(f"{workspace.path}/policy", policy, expect=400)["detail"]
    assert "too large together" in api.post("/gears", GEAR | {"schema": schema}, expect=400)["detail"]


def test_long_sections_of_files_are_refused(api):
    wires = [{"source": "a", "target": "b"}] * (blueprints.MAX_ITEMS + 1)
    team = [AGENT] * (agents.MAX_AGENTS + 1)
    cases = {"cases": [{"tool": "a", "expect": "DENY"}] * (policy_trials.MAX_CASES + 1)}

    for section, most in (({"wires": wires}, blueprints.MAX_ITEMS), ({"agents": team}, agents.MAX_AGENTS)):
        assert names(
            api.post("/apply", {"text": json.dumps({"name": "a"} | section)}, expect=400)["detail"], most
        )
    assert names(
        api.post("/policy/test", {"cases": json.dumps(cases)}, expect=400)["detail"], policy_trials.MAX_CASES
    )


def test_a_schema_is_bounded_in_size_depth_and_work(workspace, api, model):
    deep = json.loads('{"items": ' * 400 + "{}" + "}" * 400)
    twice = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {"d40": {}}
    gear = install_gear(
        workspace, "pass", schema={"properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": twice}
    )
    assert schemas.MAX_SCHEMA_STEPS < 2**40

    long = api.post("/gears", GEAR | {"schema": {"title": "a" * schemas.MAX_SCHEMA}}, expect=413)

    assert names(long["detail"], schemas.MAX_SCHEMA)
    assert (
        "nested" in api.post("/gears", GEAR | {"schema": {"properties": {"a": deep}}}, expect=400)["detail"]
    )
    assert "too many steps" in use_gear(workspace, model, gear, a=1)["text"]


def test_a_large_gear_is_refused_and_a_smaller_one_is_neither_compared_nor_exported(workspace, api):
    refused = api.post("/gears", GEAR | {"code": "#" * (gears.MAX_GEAR + 1)}, expect=413)
    gear = install_gear(workspace, "#" * (blueprints.MAX_EXPORTED_GEAR + 1))

    exported = api.http.get(f"{workspace.path}/export").text

    assert names(refused["detail"], gears.MAX_GEAR)
    assert gear["name"] in exported
    assert "####" not in exported


def test_an_agent_that_is_bound_to_too_much_text_fails_until_it_is_unbound(workspace, api, model):
    for n in range(context.MAX_READ_SIZE // context.MAX_DOCUMENT + 1):
        save(api, f"shelf/{n}.md", "a line\n" * (context.MAX_DOCUMENT // 7))
    bind(workspace, "shelf")

    assert names(workspace.run(model.script("No."))["error"], context.MAX_READ_SIZE)
    found = api.get("/context/search", query="line", folder="shelf")
    assert (len(found["items"]), found["truncated"]) == (context.MAX_FOUND_LINES, True)
    api.delete(f"{workspace.path}/bindings", path="shelf")
    assert workspace.run(model.script("Yes."))["output"] == "Yes."
