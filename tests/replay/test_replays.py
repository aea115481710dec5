import json
import signal
import threading

import pytest

from harness.api import Workspace, eventually, unique
from harness.memory import bind, branches, save, sent
from harness.model import Call, Reply, call
from harness.people import make_team, make_user, share
from harness.prompt import prompt_on
from harness.provider import MockProvider, add_model
from harness.replays import comparison, either, other_model, reread, start_replay
from harness.tables import tables_holding


def read(path):
    return call("read_file", path=path)


def write(path, content):
    return call("write_file", path=path, content=content)


def recorded(workspace, prompt, **fields):
    run = workspace.api.approve_all(workspace.start(prompt, **fields))
    assert run["status"] == "succeeded", run
    return run


def test_the_model_gets_the_role_memory_history_and_results_that_the_original_had(workspace, model, api):
    note = f"{branches(workspace)['shared']}/note.md"
    save(api, note, "The first version.")
    (workspace.root / "a").write_text("as it was")
    workspace.run("An earlier message.", thread="t")
    run = recorded(workspace, prompt := model.script(read("a"), "Read."), thread="t")
    workspace.run("A later message.", thread="t")
    save(api, note, "The second version.")
    save(api, f"{note}.new", "A later document.")
    api.patch(f"{workspace.path}/agents/orchestrator", {"role": "Later.", "sampling": {"temperature": 2}})
    (workspace.root / "a").write_text("as it is")

    replay = start_replay(workspace, run)

    assert model.requests(prompt)[2:] == model.requests(prompt)[:2]
    assert (replay["verdicts"], replay["same_answers"]) == ({"same": 1}, 1)
    assert comparison(workspace, replay)["caveats"] == []


def test_both_sides_have_tokens_cost_and_time_and_the_replay_counts_as_spend(workspace, model, api, other):
    (workspace.root / "a").write_text("text")
    spelt_otherwise = Call("read_file", '{ "path" : "./x/../a" }')
    prompt = model.script(either(read("a"), spelt_otherwise), either("One.", Reply("Two.", usage=(300, 30))))
    run = recorded(workspace, prompt)

    replay = start_replay(workspace, run, model=other, role="Be brief.")

    assert model.requests(prompt)[-1]["messages"][0]["content"] == "Be brief."
    (one,) = replay["runs"]
    assert (one["verdict"], one["same_answer"], one["original"]["model"]) == ("same", False, "scripted")
    assert (replay["original"]["input_tokens"], replay["replayed"]["input_tokens"]) == (200, 400)
    assert (
        replay["replayed"]["cost"]
        == 0.8
        == api.get("/spend", workspace=workspace.name, model=other)["total"]["cost"]
    )
    both = comparison(workspace, replay)
    assert [step["text"] for step in both["original"] + both["replayed"]] == ["", "One.", "", "Two."]
    assert replay["replayed"]["model_ms"] == sum(step["ms"] for step in both["replayed"])
    assert "text" in both["replayed"][0]["calls"][0]["result"]


def test_a_call_that_the_record_lacks_is_where_the_two_part(workspace, model, other):
    prompt = model.script(read("a"), either(write("b", "1"), [read("a"), write("b", "2")]), "Done.")
    run = recorded(workspace, prompt)

    replay = start_replay(workspace, run, model=other)

    (one,) = replay["runs"]
    assert (one["verdict"], one["parted_on"], one["matched_calls"]) == ("parted", "write_file", 1)
    assert (replay["compared"], replay["spent"]["model_calls"]) == (0, 2)
    both = comparison(workspace, replay)
    assert [made["shared"] for made in both["replayed"][1]["calls"]] == [True, False]
    assert not both["original"][1]["calls"][0]["shared"]
    assert (workspace.root / "b").read_text() == "1"


def test_a_read_gets_the_result_from_its_own_side_of_a_write(workspace, model, other):
    (workspace.root / "a").write_text("old")
    steps = (read("a"), write("a", "new"), read("a"), "Done.")
    prompt = model.script(*map(either, steps, (write("a", "new"), read("a"), read("a"), "Done.")))
    run = recorded(workspace, prompt)

    replay = start_replay(workspace, run, model=other)

    assert replay["verdicts"] == {"fewer": 1}
    assert ["new" in result for result in model.results(prompt)[1:]] == [True, True]
    ids = [message.get("tool_call_id") for message in model.requests(prompt)[-1]["messages"]]
    assert len(set(ids) - {None}) == 3


def test_a_worker_is_replayed_alone_and_a_delegation_is_answered_from_the_record(workspace, model, other):
    workspace.add_agent("clerk")
    tasks = [model.script(read("a"), "Filed."), model.script(either(read("a"), "A guess."))]
    workspace.run("Only the orchestrator saw this.", thread="t")
    prompt = model.script([call("delegate", agent="clerk", task=task) for task in tasks], "Both done.")
    run = recorded(workspace, prompt, thread="t")
    workspace.run("No delegation here.")

    assert start_replay(workspace, run, model=other)["verdicts"] == {"same": 1}
    assert (len(model.requests(tasks[0])), model.results(prompt)[0]) == (2, "Filed.")

    replay = start_replay(workspace, agent="clerk", last=5, model=other)

    assert [one["verdict"] for one in replay["runs"]] == ["same", "fewer"]
    assert [m["content"] for m in model.requests(tasks[1])[-1]["messages"]] == ["You are clerk.", tasks[1]]
    assert len(model.requests(prompt)) == 4
    assert start_replay(workspace, agent="clerk", last=1)["total"] == 1


def test_a_replay_stays_out_of_threads_run_lists_and_the_audit_of_calls(workspace, model, api, other):
    run = recorded(workspace, model.script(read("a"), either("Mine.", "Replayed words.")), thread="t")

    def seen():
        return (
            api.get(f"{workspace.path}/threads"),
            api.get(f"{workspace.path}/runs"),
            api.get(f"/threads/{run['thread_id']}/timeline"),
            api.get(f"{workspace.path}/audit", kind="call")["items"],
            api.post(f"{workspace.path}/policy/simulate", {"text": "default_action: DENY"}),
        )

    before = seen()
    replay = start_replay(workspace, run, model=other)

    assert seen() == before
    endings = api.get(f"{workspace.path}/audit", kind="run")["items"]
    assert {one["run_id"] for one in endings if one["details"].get("replay")} == {replay["runs"][0]["id"]}
    assert "Replayed words" not in sent(workspace, model, thread="t")
    assert "is answered from the record" in json.dumps(api.timeline(replay["runs"][0]))


def test_a_replay_obeys_budgets_and_team_limits(server, workspace, model, api, other):
    run = recorded(workspace, prompt := model.script("Done."))
    share(workspace, team := make_team(server))
    api.put(f"/teams/{team}/models", {"models": ["scripted"]})
    body = {"runs": [run["id"]], "model": other}
    limited = make_user(server, teams=[team]).post(f"{workspace.path}/replays", body, wait=60)
    api.put(f"{workspace.path}/budgets/day", {"money": 0.01})

    assert "may not use" in limited["runs"][0]["error"]
    assert "daily budget" in start_replay(workspace, run, model=other)["runs"][0]["error"]
    assert len(model.requests(prompt)) == 1


def test_a_record_goes_to_no_remote_model_that_is_not_allowed(server, workspace):
    with MockProvider() as mock:
        mock.pages["/api/show"] = {"remote_host": "https://far.example"}
        remote = add_model(server, mock.url, "ollama")["name"]

        replay = start_replay(workspace, workspace.run("Secret."), model=remote)

    assert "allow_remote" in replay["runs"][0]["error"]
    assert not mock.chats


def test_a_long_history_is_summarised_for_a_smaller_window(server, workspace, model):
    for _ in range(6):
        workspace.run("word " * 2000, thread="t")
    run = recorded(workspace, prompt := model.script(read("a"), "Done."), thread="t")

    replay = start_replay(workspace, run, model=other_model(server, model, window=8000))

    assert replay["verdicts"] == {"same": 1}
    assert "A summary of the earlier" in json.dumps(model.requests(prompt)[-1])
    assert "A summary of the earlier" not in sent(workspace, model, thread="t")


def test_erased_and_unbound_documents_and_lost_tools_are_left_out_and_named(workspace, model, api):
    save(api, erased := f"{branches(workspace)['shared']}/erased.md", "Erased words.")
    save(api, private := f"{unique('team')}/private.md", "Unbound words.")
    bind(workspace, private)
    run = recorded(workspace, prompt := model.script(read("a"), "Done."))
    api.delete("/context/document", path=erased)
    api.delete(f"{workspace.path}/bindings", path=private)
    api.patch(f"{workspace.path}/agents/orchestrator", {"tools": ["write_file"]})

    tools, documents = comparison(workspace, start_replay(workspace, run))["caveats"]

    assert " words." not in model.requests(prompt)[-1]["messages"][0]["content"]
    assert ("read_file" in tools, "private.md, erased.md" in documents) == (True, True)


def held(workspace, model, other, count):
    """A replay of several runs that waits in its first model call."""
    gate = threading.Event()
    prompt = model.script(either("Done.", Reply("Two words.", gate=gate)))
    runs = [recorded(workspace, prompt) for _ in range(count)]
    replay = start_replay(workspace, last=count, model=other, wait=0)
    eventually(lambda: len(model.requests(prompt)) > count)
    return gate, prompt, runs, replay


def test_cancelling_ends_every_run_and_starts_no_more(workspace, model, api, other):
    gate, prompt, _, replay = held(workspace, model, other, 3)
    assert reread(workspace, replay, 0)["verdicts"] == {"running": 1, "queued": 2}

    ended = api.post(f"{workspace.path}/replays/{replay['id']}/cancel")
    gate.set()

    assert (ended["status"], ended["verdicts"]) == ("ended", {"cancelled": 3})
    assert len(model.requests(prompt)) == 4


@pytest.mark.parametrize("what", ["result", "history", "history of a fork", "thread"])
def test_forgetting_erases_what_replays_made_of_it(server, workspace, model, api, other, what):
    secret, earlier = unique("secret"), unique("earlier")
    (workspace.root / "a").write_text(secret)
    first, thread = workspace.run(earlier, thread="t"), "t"
    if what == "history of a fork":
        thread = api.post(f"/entries/{api.timeline(first)[-1]['id']}/fork")["id"]
    prompt = model.script(read("a"), either("Done.", f"I saw {secret} and {earlier}."))
    run, apart = recorded(workspace, prompt, thread=thread), recorded(workspace, model.script("Apart."))
    replay = start_replay(workspace, run, apart, model=other)
    assert secret in comparison(workspace, replay)["replayed"][-1]["text"]

    if what == "thread":
        api.delete(f"/threads/{run['thread_id']}")
    else:
        entry = api.timeline(run, "result") if what == "result" else api.timeline(first, "input")
        api.delete(f"/entries/{entry[0]['id']}")

    assert tables_holding(server, earlier if "history" in what else secret) == []
    assert reread(workspace, replay)["verdicts"] == {"same": 2}
    assert comparison(workspace, replay)["replayed"][-1]["text"] is None
    assert comparison(workspace, replay, 1)["replayed"][-1]["text"] == "Apart."


def test_forgetting_stops_a_replay_that_is_using_the_text(workspace, model, api, other):
    gate, _, runs, replay = held(workspace, model, other, 2)

    api.delete(f"/entries/{api.timeline(runs[0], 'input')[0]['id']}")
    gate.set()

    ended = reread(workspace, replay)["runs"]
    assert [(one["verdict"], bool(one["input"])) for one in ended] == [("cancelled", False), ("same", True)]
    assert "forgotten" in start_replay(workspace, runs[0], expect=400)["detail"]


def test_what_cannot_be_replayed_is_refused_and_starts_nothing(server, workspace, model, api):
    assert "no ended run" in start_replay(workspace, last=3, expect=404)["detail"]
    good, waiting = workspace.run("Hello."), workspace.run(model.script(write("a", "")))
    workspace.add_agent("idle")
    for runs, fields, status in (
        ([], {}, 400),
        ([good], {"last": 1}, 400),
        ([], {"last": 201}, 400),
        ([good], {"model": "none"}, 404),
        ([good], {"agent": "none"}, 404),
        ([good], {"agent": "idle"}, 400),
        ([good, waiting], {}, 409),
        ([good, server.workspace().run("Elsewhere.")], {}, 404),
    ):
        start_replay(workspace, *runs, expect=status, **fields)
    assert api.get(f"{workspace.path}/replays")["items"] == []
    replay = start_replay(workspace, good, good)
    assert replay["total"] == 1
    start_replay(workspace, replay["runs"][0], expect=400)
    api.get(f"{server.workspace().path}/replays/{replay['id']}", expect=404)
    api.get(f"/runs/{good['id']}/comparison", expect=404)


def test_the_cli_shows_one_run_side_by_side_and_a_set_with_its_summary(server, workspace, model, other):
    parting = recorded(workspace, model.script(read("a"), either(read("b"), read("c\x1b[2J")), "Done."))
    recorded(workspace, model.script(read("a"), "All is \x1b[2Jwell."))

    one = server.cli("replay", parting["id"], "--model", other, "--role-file", "-", input="Be brief.").stdout
    both = server.cli("replay", "--last", 2, "--model", other, "-w", workspace.name).stdout
    latest, _ = json.loads(server.cli("replays", "list", "-w", workspace.name, "--json").stdout)["items"]
    steps = server.cli("replays", "show", reread(workspace, latest)["runs"][1]["id"]).stdout

    assert any("[not replayed]" in line and "[not in the record]" in line for line in one.splitlines())
    assert "Verdict: parted on read_file, after 1 of 2 calls" in one
    assert f"2 runs of orchestrator on {other}: 1 parted, 1 same." in both
    assert ("same calls, same answer" in steps, "\x1b" in steps) == (True, False)
    assert server.cli("replays", "show", latest["id"], "-w", workspace.name).stdout == both
    assert "has ended" in server.cli("replays", "cancel", latest["id"], "-w", workspace.name).stdout


@pytest.mark.slow
def test_the_cli_detaches_from_a_replay_and_cancels_one_on_ctrl_c(server, workspace, model, other):
    gate = threading.Event()
    run = recorded(workspace, model.script(either("Done.", Reply("Two words.", gate=gate))))
    command = ["replay", run["id"], "--model", other]

    detached = {"id": server.cli(*command, "--detach").stdout.strip()}
    with prompt_on(server, *command) as screen:
        screen.expect("Ctrl-C cancels")
        screen.process.send_signal(signal.SIGINT)
        screen.expect("Verdict: cancelled")
        assert screen.exit_code() == 130
    gate.set()

    assert reread(workspace, detached)["verdicts"] == {"same": 1}


def test_a_cloned_workspace_replays_and_deleting_it_erases_its_replays(server, workspace, model, api, other):
    made = api.post(f"{workspace.path}/clone", {"name": unique("ws")})
    clone, secret = Workspace(api, made["id"], made["name"], None), unique("secret")
    replay = start_replay(clone, recorded(clone, model.script(either("Done.", secret))), model=other)
    assert comparison(clone, replay)["replayed"][0]["text"] == secret

    api.delete(clone.path)

    eventually(lambda: not tables_holding(server, secret))
