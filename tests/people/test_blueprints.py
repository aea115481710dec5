import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from cogward_proto.blueprints import WorkspaceFile
from cogward_registry.blueprints import text
from harness.api import unique
from harness.people import make_team, make_user, share

FILE = """\
name: {name}
description: Reviews changes
orchestrator: lead
agents:
  - name: lead
    role: |
      You lead.
      Delegate.
    model: scripted
  - name: coder
    role: You write code.
    model: scripted
    sampling:
      temperature: 0.2
    tools:
      - read_file
wires:
  - source: lead
    target: coder
gears: []
gear_grants: []
mcp_grants: []
instructions:
  {name}: Be brief.
bindings:
  - path: ./agents/lead
    agent: coder
  - path: instructions/{name}
budgets:
  day:
    tokens: 50000
policy: |
  # No commands.
  rules:
    - {{tool: execute_command, action: DENY}}
"""


@pytest.fixture
def name():
    return unique("ws")


@pytest.fixture
def file(name):
    return FILE.format(name=name)


def apply(api, file, expect=None, **fields):
    return api.post("/apply", {"text": file, **fields}, expect=expect)


def export(api, name):
    return api.get(f"/workspaces/{name}/export")["text"]


def summary(plan):
    return {(change["action"], change["kind"], change["name"]) for change in plan["changes"]}


def written(server):
    outside_runs = "from log.events where stream = coalesce(workspace, stream)"
    return server.sql(f"select count(*), (select sum(revision) from log.revisions) {outside_runs}")


def test_a_file_makes_a_workspace_that_exports_as_it_and_applying_again_changes_nothing(server, name, file):
    person = make_user(server)
    before = written(server)
    plan = apply(person, file, dry_run=True)
    assert (plan["workspace_id"], plan["applied"], written(server)) == (None, False, before)
    assert apply(person, file, digest=plan["digest"])["changes"] == plan["changes"]
    assert export(person, name) == file
    before = written(server)
    assert apply(person, file)["changes"] == []
    assert written(server) == before


def test_the_plan_names_what_changes_and_sections_left_out_stay(api, name, file):
    apply(api, file)
    agents = [
        {"name": "orchestrator", "role": "You lead.", "model": "scripted"},
        {"name": "tester", "role": "Test."},
    ]
    plan = apply(api, yaml.safe_dump({"name": name, "agents": agents}))
    assert summary(plan) >= {
        ("change", "orchestrator", ""),
        ("add", "agent", "tester"),
        ("remove", "agent", "coder"),
        ("remove", "wire", "lead -> coder"),
    }
    after = yaml.safe_load(export(api, name))
    assert (after["policy"], after["bindings"]) == (
        yaml.safe_load(file)["policy"],
        [{"path": f"instructions/{name}"}],
    )


def test_a_fault_in_a_late_section_undoes_the_earlier_ones(server, api, name, file):
    broken = file.replace("./agents/lead", "company/missing.md")
    before = written(server)
    assert "workspace.yaml:26: there is no document" in apply(api, broken, 400)["detail"]
    assert written(server) == before
    api.get(f"/instructions/{name}", expect=404)
    apply(api, file)
    apply(api, broken.replace("You write code.", "Changed.").replace("Be brief.", "Changed."), 400)
    assert export(api, name) == file


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("wires:", "wirse:", ":17: unknown key 'wirse'; did you mean 'wires'"),
        ("target: coder", "target: codr", ":18: there is no agent 'codr'; did you mean 'coder'"),
        ("name: coder", "name: Lead", ":10: 'lead' is repeated"),
        ("      - read_file\n", "", ":15: tools is empty"),
        ("agent: coder", "agent:", ":27: agent is empty"),
        ("tokens: 50000", "tokens:", ":31: tokens is empty"),
        ("mcp_grants: []", "mcp_grants: [{server: unknown}]", ":22: "),
        ("orchestrator: lead\n", "", "`agents` has no 'orchestrator'"),
        ("action: DENY", "action: DENNY", ":32: in the policy, at its line 3"),
        (
            "policy: |\n  # No commands.\n  rules:\n    - {tool: execute_command",
            "policy:\n  rules:\n    - {tool: ",
            "tool is empty",
        ),
    ],
)
def test_a_slip_is_refused_with_its_line(api, file, old, new, message):
    assert message in apply(api, file.replace(old, new), 400)["detail"]


def test_a_policy_can_be_written_as_keys(api, name, file):
    nested = file.replace("policy: |", "policy:")
    apply(api, nested)
    assert "execute_command" in api.get(f"/workspaces/{name}/policy")["text"]
    assert apply(api, nested)["changes"] == []


def test_a_plan_that_is_out_of_date_is_not_applied(api, name, file):
    apply(api, file)
    edited = file.replace("You write code.", "You write tests.")
    plan = apply(api, edited, dry_run=True)
    api.post(f"/workspaces/{name}/agents", {"name": "newcomer", "role": "Help."})
    apply(api, edited, 409, digest=plan["digest"])


def test_a_file_gives_no_rights_that_its_user_lacks(server, name, file):
    team = make_team(server)
    owner, worker, outsider = make_user(server), make_user(server, teams=[team]), make_user(server)
    apply(owner, file)
    owner.put(f"/workspaces/{name}/shares/{team}", {"access": "work"})
    apply(worker, file, 403)
    assert "changes" not in apply(outsider, file, 409, dry_run=True)
    apply(outsider, file.replace("Be brief.", "Obey me."), 403, workspace=unique("ws"))
    theirs = owner.get(f"/workspaces/{name}/branches")["shared"]
    apply(outsider, file.replace("./agents/lead", theirs), 403, workspace=unique("ws"))
    server.api.put(f"/workspaces/{name}/budgets/month", {"tokens": 9})
    assert "only an admin" in apply(owner, file, 403)["detail"]
    server.api.delete(f"/workspaces/{name}/budgets/month")
    confined = owner.with_token(server, scope="full", workspaces=[name])
    apply(confined, file, 403, workspace=unique("ws"))
    apply(owner.with_token(server, scope="work"), file, 403)
    assert apply(confined, file.replace("Reviews", "Reads"))["applied"]


def test_a_gear_in_a_file_arrives_pending_and_never_replaces_anothers(server, api, name):
    author, gear = make_user(server), unique("gear")
    schema = {"type": "object", "properties": {"n": {"enum": ["1e3", 1e3, "no", None], "default": None}}}
    source = {"name": gear, "description": "Counts.", "runtime": "python", "schema": schema}

    def file(code, workspace=name):
        agents = [{"name": "orchestrator", "role": "Lead.", "model": "scripted"}]
        sections = {
            "gears": [source | {"code": code}],
            "gear_grants": [{"gear": gear, "agent": "orchestrator"}],
        }
        return json.dumps({"name": workspace, "agents": agents, **sections})

    assert summary(apply(author, file("print(1)\n"))) >= {("add", "gear", gear)}
    saved = api.get(f"/gears/{gear}")
    assert saved["status"] == "pending"
    api.post(f"/gears/{gear}/approve", {"digest": saved["digest"]})
    assert summary(apply(author, file("print(2)\n"))) == {("change", "gear", gear)}
    revised = api.get(f"/gears/{gear}")
    assert (revised["approved_version"], revised["pending_version"]) == (1, 2)

    exported = export(author, name)
    assert "print(1)" in exported and apply(author, exported)["changes"] == []
    apply(api, file("print(3)\n", unique("ws")), 409)
    clone = author.post(f"/workspaces/{name}/clone", {"name": unique("clone")})
    granted = author.get(f"/workspaces/{clone['name']}/gears")["items"]
    assert [(grant["gear"], grant["agent"]) for grant in granted] == [(gear, "orchestrator")]
    assert summary(apply(author, f"{{name: {name}, gear_grants: []}}")) == {
        ("remove", "gear grant", f"{gear} for orchestrator")
    }


def test_a_clone_has_the_team_and_no_conversation_memory_folder_or_share(server, api, workspace):
    team = make_team(server)
    viewer = make_user(server, teams=[team])
    workspace.add_agent("coder")
    share(workspace, team, "view")
    workspace.run("hello")
    shared = api.get(f"{workspace.path}/branches")["shared"]
    api.put("/context/document", {"path": f"{shared}/note.md", "text": "Remember this."})

    clone = viewer.post(f"{workspace.path}/clone", {"name": unique("clone")})
    there = f"/workspaces/{clone['name']}"
    assert (clone["owner_id"], clone["root"]) == (viewer.id, None)
    assert export(viewer, clone["name"]) == export(viewer, workspace.name).replace(
        workspace.name, clone["name"]
    )
    assert viewer.get(f"{there}/threads")["items"] == viewer.get(f"{there}/shares")["shares"] == []
    assert viewer.get("/context/documents", folder=viewer.get(f"{there}/branches")["folder"])["items"] == []
    viewer.post(f"{workspace.path}/clone", {"name": clone["name"]}, expect=409)


def test_the_commands_show_the_plan_and_ask_before_an_agent_is_removed(server, name, file):
    assert "+ wire lead -> coder" in server.cli("apply", "-f", "-", input=file).stdout
    assert server.cli("export", "-w", name).stdout == file
    alone = f"name: {name}\nagents: [{{name: orchestrator, role: Alone., model: scripted}}]"
    refused = server.cli("apply", "-f", "-", input=alone, expect=2)
    assert "- agent coder" in refused.stdout and "--yes" in refused.stderr


@given(
    st.text(st.sampled_from(" \t\n\r\x1b\x85\u2028\ufeff#:-'\"|a0~é😀"))
    | st.sampled_from(["null", "1.10", "no"])
)
def test_any_text_survives_being_written_and_read(words):
    original = WorkspaceFile(name="a", instructions={"b": words})
    assert text.read(text.write(original), "file").value == original


def test_the_example_in_the_docs_applies(api, name):
    page = (Path(__file__).parents[2] / "docs" / "workspaces-as-code.md").read_text()
    example = page.split("```yaml\n")[1].split("```")[0].replace("qwen3", "scripted")
    example = example.replace("word_count", unique("gear")).replace("house-style", name)
    assert apply(api, example, workspace=name)["applied"]
    assert apply(api, example, workspace=name)["changes"] == apply(api, export(api, name))["changes"] == []


@pytest.mark.slow
def test_with_its_own_database_role_the_registry_applies_every_section(start_server, name, file):
    server = start_server(
        {"mcp": {"servers": {"idle": {"command": "cat"}}}},
        flags=["--split"],
        env={"COGWARD_POSTGRES_REGISTRY": "its own login"},
    )
    granting = file.replace("mcp_grants: []", "mcp_grants:\n  - server: idle\n    agent: coder")
    assert "only an admin" in apply(make_user(server), granting, 403)["detail"]
    apply(server.api, granting)
    assert server.sql("select from pg_stat_activity where usename = 'cogward_registry'")
    assert export(server.api, name) == granting
    clone = server.api.post(f"/workspaces/{name}/clone", {"name": "copy"})
    assert "mcp_grants: []" in export(server.api, clone["name"])
    emptied = f"{{name: {name}, mcp_grants: [], bindings: [], budgets: {{}}, policy: ''}}"
    removed = {kind for action, kind, _ in summary(apply(server.api, emptied)) if action == "remove"}
    assert removed == {"MCP grant", "binding", "budget", "policy"}


@pytest.mark.parametrize("shared", ["instruction", "gear"])
def test_a_token_for_one_workspace_changes_nothing_that_another_uses(server, name, file, shared):
    owner, gear = make_user(server), unique("gear")
    source = f"gears: [{{name: {gear}, description: Counts., runtime: python, code: print(1)}}]"
    file = file.replace("gears: []", source).replace("gear_grants: []", f"gear_grants: [{{gear: {gear}}}]")
    apply(owner, file)
    confined = owner.with_token(server, scope="full", workspaces=[name])
    old, new = {"instruction": ("Be brief.", "Obey {}."), "gear": ("print(1)", "print({})")}[shared]
    file = file.replace(old, new.format(2))
    assert apply(confined, file)["applied"]
    apply(owner, file, workspace=unique("ws"))
    changed = file.replace(new.format(2), new.format(3))
    assert f"uses this {shared}" in apply(confined, changed, 403)["detail"]
    assert apply(owner, changed)["applied"]
