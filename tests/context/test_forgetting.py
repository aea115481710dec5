import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import eventually, unique
from harness.memory import sent
from harness.model import Reply, call
from harness.people import make_team, make_user, share
from harness.tables import read_models, tables_holding


def forget(api, entry, **options):
    return api.delete(f"/entries/{entry['id']}", **options)


def fork(api, entry, name=None, **options):
    return api.post(f"/entries/{entry['id']}/fork", {"name": name}, **options)


def test_a_forgotten_message_is_in_no_table_and_no_later_request(server, workspace, model, api):
    secret = unique("secret")
    run = workspace.run(f"{secret} {model.script('Kept answer.')}", thread="t")
    assert secret in sent(workspace, model, thread="t") and tables_holding(server, secret)

    assert forget(api, api.timeline(run, "input")[0]) == {"entries": 1}

    later = sent(workspace, model, thread="t")
    assert secret not in later and "Kept answer." in later
    assert not tables_holding(server, secret)
    assert api.get(f"{workspace.path}/threads")["items"][0]["title"] is None
    assert api.timeline(run, "input")[0]["forgotten"]
    assert forget(api, api.timeline(run, "input")[0]) == {"entries": 0}


@pytest.mark.parametrize("kind", ["call", "approval", "result"])
def test_a_call_and_its_result_go_together_whichever_is_named(server, workspace, model, api, kind):
    secret = unique("secret")
    calls = [call("write_file", path=secret, content=secret), call("read_file", path="other.txt")]
    run = api.approve_all(workspace.run(model.script(calls), thread="t"))

    forget(api, entry := next(e for e in api.timeline(run, kind) if e["tool"] == "write_file"))

    later = sent(workspace, model, thread="t")
    assert secret not in later and "other.txt" in later
    assert secret not in json.dumps([api.timeline(run), api.get("/approvals", run_id=run["id"])])
    assert tables_holding(server, secret) == ["log.contents"]  # The audit's copy.
    api.post(f"/audit/calls/{entry['call_id']}/erase")
    assert not tables_holding(server, secret)


@pytest.mark.parametrize("kind", ["call", "delegation", "reply"])
def test_a_delegation_goes_with_all_that_its_workers_said(server, workspace, model, api, kind):
    workspace.add_agent("scout")
    workspace.add_agent("runner", wired_from="scout")
    answer, deep = unique("answer"), unique("deep")
    task = model.script(call("delegate", agent="runner", task=model.script(deep)), answer)
    run = workspace.run(model.script(call("delegate", agent="scout", task=task), "Summed up."), thread="t")

    forget(api, next(e for e in api.timeline(run, kind) if kind != "reply" or e["text"] == answer))

    assert not tables_holding(server, answer) and not tables_holding(server, deep)
    later = sent(workspace, model, thread="t")
    assert task not in later and "Summed up." in later


def test_forgetting_a_remember_call_erases_its_note(workspace, model, api):
    note = unique("note")
    run = workspace.run(model.script([call("remember", text=note), call("remember", text="Keep me.")]))

    forget(api, api.timeline(run, "call")[0])

    later = sent(workspace, model)
    assert note not in later and "Keep me." in later


def test_an_entry_of_an_unfinished_run_is_refused_with_what_to_do(workspace, model, api):
    run = workspace.run(model.script(call("write_file", path="a", content="x")))

    entry = api.timeline(run, "input")[0]

    assert "cancel it" in forget(api, entry, expect=409)["detail"]
    api.delete(f"/threads/{run['thread_id']}", expect=409)

    api.post(f"/runs/{run['id']}/cancel")
    forget(api, entry)


def test_a_run_under_way_loses_a_forgotten_message_at_its_next_step(workspace, model, api):
    secret, gate = unique("secret"), threading.Event()
    first = workspace.run(secret, thread="t")
    run = workspace.start(prompt := model.script(Reply("Wait.", [call("agent_list")], gate=gate)), thread="t")
    eventually(lambda: model.requests(prompt))

    forget(api, api.timeline(first, "input")[0])
    gate.set()

    assert api.wait(run)["status"] == "succeeded"
    assert [secret in json.dumps(request) for request in model.requests(prompt)] == [True, False]


def test_only_someone_who_works_in_the_workspace_forgets_and_only_timeline_entries(
    server, workspace, model, api
):
    entry = api.timeline(workspace.run("Hello."), "input")[0]
    share(workspace, team := make_team(server), "view")
    role = "select id from log.events where workspace = $1 and type = 'agent.saved.v1'"

    forget(make_user(server), entry, expect=404)
    forget(make_user(server, teams=[team]), entry, expect=403)
    forget(api, server.sql(role, workspace.id)[0], expect=404)
    forget(api, {"id": 10**30}, expect=404)


def test_a_forgotten_thread_is_gone_and_its_name_starts_afresh(server, workspace, model, api):
    secret, kept = unique("secret"), unique("kept")
    workspace.run(kept, thread="other")
    workspace.run(secret, thread="t")
    run = workspace.run(model.script(secret), thread="t")

    api.delete(f"/threads/{run['thread_id']}")

    assert [thread["name"] for thread in api.get(f"{workspace.path}/threads")["items"]] == ["other"]
    assert not tables_holding(server, secret) and tables_holding(server, kept)
    assert len(json.loads(sent(workspace, model, thread="t"))) == 2


def test_a_deleted_workspace_loses_its_conversations_and_keeps_its_audit(server, workspace, model, api):
    secret, audited = unique("secret"), unique("audited")
    workspace.run(f"{secret} {model.script(call('read_file', path=audited), secret)}")
    workspace.run(f"{secret} {model.script(call('write_file', path='a', content='x'))}")

    api.delete(workspace.path)

    eventually(lambda: not tables_holding(server, secret))
    assert tables_holding(server, audited)


def test_a_fork_goes_on_from_any_entry_and_leaves_its_source_alone(workspace, model, api):
    (workspace.root / "a").write_text("The file.")
    workspace.run("First.", thread="t")
    run = workspace.run(model.script(call("read_file", path="a"), "The answer."), thread="t")
    workspace.run("Third.", thread="t")

    for kind, expected in {
        "input": [],
        "call": [],
        "result": ["The file."],
        "reply": ["The file.", "The answer."],
    }.items():
        later = sent(workspace, model, thread=fork(api, api.timeline(run, kind)[-1])["id"])
        assert [text for text in ("First.", "The file.", "The answer.", "Third.") if text in later] == [
            "First.",
            *expected,
        ]
    assert len(json.loads(sent(workspace, model, thread="t"))) == 10


def test_a_fork_of_a_fork_shows_its_whole_past_and_forgets_with_its_source(workspace, model, api):
    secret = unique("secret")
    first = workspace.run(secret, thread="t")
    workspace.run("Not inherited.", thread="t")
    fork(api, api.timeline(first, "reply")[0], "a")
    thread = fork(api, entry := api.timeline(workspace.run("In a.", thread="a"), "reply")[0], "b")
    fork(api, entry, "t", expect=409)

    inputs = [
        e["text"] for e in api.get(f"/threads/{thread['id']}/timeline")["items"] if e["kind"] == "input"
    ]
    assert inputs == [secret, "In a."] and secret in sent(workspace, model, thread="b")
    forget(api, api.timeline(first, "input")[0])
    later = sent(workspace, model, thread="b")
    assert secret not in later and "In a." in later and "Not inherited." not in later


def test_two_forks_cannot_take_one_name(workspace, api):
    entry = api.timeline(workspace.run("Hello."), "reply")[0]

    with ThreadPoolExecutor(2) as pool:
        replies = pool.map(
            lambda _: api.http.post(f"/entries/{entry['id']}/fork", json={"name": "x"}), range(2)
        )

    assert sorted(reply.status_code for reply in replies) == [201, 409]
    assert api.post(f"/entries/{entry['id']}/fork")["name"] is None


def test_forgotten_text_is_in_no_rebuilt_read_model_or_audit_file_and_the_audit_verifies(
    start_server, model, tmp_path
):
    server = start_server({"audit": {"path": str(audit := tmp_path / "audit.jsonl")}})
    workspace, api, message, argument = server.workspace(), server.api, unique("message"), unique("argument")
    run = workspace.run(
        f"{message} {model.script(call('remember', text=argument), call('remember', text='Kept.'))}",
        thread="t",
    )
    fork(api, api.timeline(run, "reply")[0], "f")
    api.delete(f"/threads/{workspace.run(message)['thread_id']}")
    eventually(lambda: audit.exists() and argument in audit.read_text())

    forget(api, api.timeline(run, "input")[0])
    forget(api, made := api.timeline(run, "call")[0])
    api.post(f"/audit/calls/{made['call_id']}/erase")
    before = read_models(server)
    server.cli("rebuild")

    assert read_models(server) == before
    assert not tables_holding(server, message) and not tables_holding(server, argument)
    eventually(lambda: argument not in audit.read_text())
    server.cli("audit", "verify")
    later = sent(workspace, model, thread="t")
    assert message not in later and argument not in later and "Kept." in later
