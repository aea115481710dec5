import pytest

from harness.model import Call, call
from harness.people import make_team, make_user, share


def own_policy(workspace, *rules, **options):
    text = "default_action: ALLOW\nrules:\n" + "".join(f"  - {{{rule}}}\n" for rule in rules)
    version = workspace.api.get(f"{workspace.path}/policy")["version"]
    return workspace.api.put(f"{workspace.path}/policy", {"text": text, "version": version}, **options)


def decided(server, run):
    query = """select data::text, convert_from(body, 'utf8') from log.events e join log.contents on event = id
        where stream = $1 and type = 'call.decided.v1' order by id"""
    return server.sql(query, run["id"])


@pytest.mark.parametrize(
    ("made", "says"),
    [
        (call("read_file", path="../marker"), "out of the workspace"),
        (call("read_file", path="marker/.env"), "hidden"),
        (call("execute_command", command="true && touch marker"), "no shell"),
        (call("execute_command", command="ls", cwd="/marker"), "out of the workspace"),
        (call("read_file", marker="a"), "unknown field `marker`"),
        (call("read_fiel", path="marker"), "Did you mean 'read_file'"),
    ],
)
def test_a_boundary_denies_and_keeps_the_arguments_where_they_can_be_erased(
    server, workspace, model, made, says
):
    run = workspace.run(prompt := model.script(made))

    ((for_good, erasable),) = decided(server, run)
    assert says in model.results(prompt)[0]
    assert '"boundary":true' in for_good
    assert "marker" not in for_good
    assert "marker" in erasable


def test_arguments_that_were_cut_off_are_denied_and_the_run_goes_on(workspace, model):
    run = workspace.run(prompt := model.script(Call("write_file", '{"path":"a","content":"b'), "Sorry."))

    assert run["output"] == "Sorry."
    assert model.results(prompt)[0].startswith("Denied")


def test_a_workspace_tightens_the_install_and_cannot_widen_it(workspace, model, api):
    (workspace.root / "secret").mkdir()
    (workspace.root / "secret" / "a").write_text("the secret")
    (workspace.root / "link").symlink_to("secret/a")
    own_policy(
        workspace, "name: no, paths: secret/, action: DENY, reason: Not yours", "tool: '*', action: ALLOW"
    )

    reads = [
        call("read_file", path=path) for path in ("x/../secret/a", str(workspace.root / "secret/a"), "link")
    ]
    run = workspace.run(prompt := model.script(reads, call("write_file", path="b", content="")))

    assert model.results(prompt) == ["Denied: Not yours."] * 3
    assert [approval["rule"] for approval in api.approvals(run)] == ["ask_before_writes"]


def test_a_search_from_above_does_not_get_around_a_denied_folder(workspace, model):
    own_policy(workspace, "paths: secret/, action: DENY")

    workspace.run(prompt := model.script(call("search_files", pattern="x")))

    assert "forbids this" in model.results(prompt)[0]


def test_a_new_rule_stops_a_call_that_waits_for_approval(workspace, model, api):
    run = workspace.run(model.script(call("write_file", path="a", content="")))
    (approval,) = api.approvals(run)

    own_policy(workspace, "effects: writes_files, action: DENY")
    api.http.post(f"/approvals/{approval['id']}/decision", json={"allow": True, "digest": approval["digest"]})

    assert api.wait(run)["status"] == "succeeded"
    assert not (workspace.root / "a").exists()


def test_an_approval_does_not_outlive_a_change_of_who_must_approve(workspace, model, api):
    run = workspace.run(model.script(call("write_file", path="a", content="")))
    (approval,) = api.approvals(run)

    own_policy(workspace, "effects: writes_files, action: PROMPT, approvers: other")
    api.answer(approval)

    assert api.wait(run)["status"] == "waiting"
    assert [each["approvers"] for each in api.approvals(run)] == [["other"]]
    assert not (workspace.root / "a").exists()


def test_saves_are_versioned_and_compare_and_set(workspace, api):
    at = f"{workspace.path}/policy"
    first = own_policy(workspace, "tool: a, action: DENY")
    own_policy(workspace, "tool: b, action: DENY")

    api.put(at, {"text": "rules: []", "version": 1}, expect=409)
    assert "policy:3:" in own_policy(workspace, "tool: b, action: DENI", expect=400)["detail"]
    assert own_policy(workspace, "tool: b, action: DENY")["version"] == 2
    assert api.put(at, {"text": None, "version": 2})["text"] is None
    assert api.get(at, version=1) == first
    history = [
        (each["version"], each["source"], each["saved_by"]) for each in api.get(f"{at}/history")["items"]
    ]
    assert history == [(3, "default", "admin"), (2, "api", "admin"), (1, "api", "admin")]


def test_a_member_reads_policies_and_changes_none(server, workspace):
    share(workspace, team := make_team(server))
    member, body = make_user(server, teams=[team]), {"text": "default_action: ALLOW", "version": 0}

    assert member.get("/policy")["source"] == "default"
    for at in ("/policy", f"{workspace.path}/policy"):
        member.put(at, body, expect=403)
        member.post(f"{at}/simulate", {"text": body["text"]}, expect=403)


def test_explain_walks_both_policies_and_knows_the_agent(server, workspace, api):
    own_policy(workspace, "name: lead, paths: src/, action: PROMPT, approvers: team-lead")

    shown = server.cli("policy", "explain", "write_file", "path=./src/a", "-w", workspace.name).stdout
    unwired = api.post(f"{workspace.path}/policy/explain", {"tool": "delegate", "arguments": {"agent": "a"}})

    assert shown.startswith("PROMPT (workspace:lead, for team-lead)")
    assert "ask_before_commands: the call's effects do not include runs_commands" in shown
    assert "ask_before_writes: it matches" in shown
    assert (unwired["action"], unwired["boundary"]) == ("DENY", True)
