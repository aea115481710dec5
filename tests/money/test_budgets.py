import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import eventually
from harness.model import Reply, call
from harness.people import make_team, make_user, share
from harness.provider import MockProvider, add_model, ollama_lines
from harness.tables import read_models

BIG = (100, 100_000)  # Usage that dwarfs the prompt, so that a budget holds a known number of calls.


def with_long_replies(workspace):
    workspace.api.patch(f"{workspace.path}/agents/orchestrator", {"sampling": {"max_tokens": BIG[1]}})
    return workspace


def all_it_may(request):
    return Reply("Done.", usage=(BIG[0], request["max_tokens"]))


def used(workspace):
    return workspace.api.get(f"{workspace.path}/budgets")["items"][0]["used_tokens"]


def test_fifty_runs_on_two_runners_do_not_pass_a_budget_for_five(own, model):
    output_only = add_model(own, model.url, model={"prices": {"input": 0, "output": 10}})
    workspace, prompt = with_long_replies(own.workspace(model=output_only["name"])), model.script(all_it_may)
    own.api.put(f"{workspace.path}/budgets/day", {"money": 5})
    with ThreadPoolExecutor(50) as pool:
        runs = list(pool.map(workspace.run, [prompt] * 50))
    assert len(model.requests(prompt)) == sum(run["status"] == "succeeded" for run in runs) == 5
    assert sum("daily budget" in (run["error"] or "") for run in runs) == 45
    assert own.api.get("/spend", workspace=workspace.name)["total"]["cost"] == 5
    claims = (
        "select distinct data->>'runner' from log.events where type = 'run.claimed.v1' and workspace = $1"
    )
    assert len(own.sql(claims, workspace.id)) == 2


def test_runs_wait_for_reservations_to_settle_rather_than_fail(own, model):
    workspace, prompt = with_long_replies(own.workspace()), model.script("Done.")
    own.api.put(f"{workspace.path}/budgets/month", {"tokens": 150_000})
    with ThreadPoolExecutor(8) as pool:
        assert {run["status"] for run in pool.map(workspace.run, [prompt] * 8)} == {"succeeded"}
    assert used(workspace) == 8 * 110


def test_the_last_reply_is_bounded_by_what_is_left(own, model):
    workspace, prompt = with_long_replies(own.workspace()), model.script(all_it_may)
    own.api.put(f"{workspace.path}/budgets/day", {"tokens": 150_000})
    assert [workspace.run(prompt)["status"] for _ in range(3)] == ["succeeded", "succeeded", "failed"]
    assert 100_000 < used(workspace) <= 150_000


def test_a_run_budget_covers_the_whole_tree_and_each_run_anew(own, model):
    workspace = own.workspace()
    workspace.add_agent("worker")
    own.api.put(f"{workspace.path}/budgets/run", {"tokens": 50_000})
    task = model.script(Reply("Worked.", usage=(49_900, 10)))
    run = workspace.run(model.script(call("delegate", agent="worker", task=task), "Done."))
    assert "per-run budget" in run["error"]
    assert workspace.run(model.script("Done."))["status"] == "succeeded"


def test_a_budget_counts_what_was_spent_before_it_was_set(own, model):
    workspace = own.workspace()
    workspace.run(model.script(Reply("Done.", usage=BIG)))
    own.api.put(f"{workspace.path}/budgets/month", {"tokens": 100_000})
    assert "100,100 of 100,000 tokens" in workspace.run(model.script("Done."))["error"]
    own.api.delete(f"{workspace.path}/budgets/month")
    assert workspace.run(model.script("Done."))["status"] == "succeeded"


def test_an_unknown_price_is_not_free(own, model):
    workspace, prompt = own.workspace(), model.script("Done.")
    own.api.put(f"{workspace.path}/budgets/day", {"money": 1000})
    assert "has no price" in workspace.run(prompt)["error"]
    assert not model.requests(prompt)


def test_unknown_usage_counts_as_all_that_was_reserved_and_a_refusal_as_nothing(own, model):
    workspace = with_long_replies(own.workspace())
    own.api.put(f"{workspace.path}/budgets/day", {"tokens": 1_000_000})
    workspace.run(model.script(Reply("No.", status=400)))
    eventually(lambda: used(workspace) == 0)
    workspace.run(model.script(Reply("Done.", usage=None)))
    assert used(workspace) > BIG[1]


def test_a_cancelled_call_stays_counted_and_blocks_nobody(own, model):
    workspace, gate = with_long_replies(own.workspace()), threading.Event()
    prompt = model.script(Reply("Slow reply.", gate=gate))
    own.api.put(f"{workspace.path}/budgets/day", {"tokens": 150_000})
    run = workspace.start(prompt)
    eventually(lambda: model.requests(prompt))
    own.api.post(f"/runs/{run['id']}/cancel")
    assert workspace.run(model.script("Done."))["status"] == "succeeded"
    gate.set()
    assert used(workspace) > BIG[1]


def test_a_prompt_that_the_provider_has_counted_is_not_reserved_by_its_bytes_again(own, model):
    workspace = own.workspace()
    own.api.put(f"{workspace.path}/budgets/run", {"tokens": 30_000})
    step = Reply(calls=[call("list_directory", path=".")], usage=(5000, 10))
    assert workspace.run("word " * 4000 + model.script(step, step, step, "Done."))["output"] == "Done."


@pytest.mark.slow
def test_a_call_whose_runner_dies_stays_counted_and_blocks_nobody(start_server, model):
    server, gate = start_server(), threading.Event()
    workspace = with_long_replies(server.workspace())
    prompt = model.script(Reply("Slow reply.", gate=gate))
    server.api.put(f"{workspace.path}/budgets/day", {"tokens": 150_000})
    run = workspace.start(prompt)
    eventually(lambda: model.requests(prompt))
    server.kill("services")
    gate.set()
    eventually(lambda: len(model.requests(prompt)) == 2, 60)
    server.await_ready()
    assert server.api.wait(run)["status"] == "succeeded"
    assert model.requests(prompt)[1]["max_tokens"] < 50_000
    assert BIG[1] < used(workspace) < 150_000


@pytest.mark.parametrize("scope", ["team", "user"])
def test_a_team_lead_bounds_their_own_people_in_any_workspace(own, model, scope):
    team = make_team(own)
    lead, member = make_user(own, "team-lead", [team]), make_user(own, teams=[team])
    other_lead = make_user(own, "team-lead", [make_team(own)])
    path = f"/teams/{team}/budgets/day" if scope == "team" else f"/users/{member.name}/budgets/day"
    for outsider in (member, other_lead):
        outsider.put(path, {"tokens": 0}, expect=403)
    workspace = own.workspace(member, attached=False)
    assert workspace.run(model.script("Done."))["status"] == "succeeded"
    lead.put(path, {"tokens": 200})
    assert f"budget of the {scope}" in workspace.run(model.script("Done."))["error"]
    assert own.workspace(other_lead, attached=False).run(model.script("Done."))["status"] == "succeeded"
    assert [budget["used_tokens"] for budget in member.get("/budgets")["items"]] == [110]
    assert other_lead.get("/budgets")["items"] == []
    lead.put(f"/users/{lead.name}/budgets/day", {"tokens": 1}, expect=403)


def test_an_owner_cannot_lift_what_an_admin_set(own):
    owner = make_user(own)
    path = own.workspace(owner, attached=False).path
    owner.put(f"{path}/budgets/day", {"tokens": 5})
    own.api.put(f"{path}/budgets/month", {"money": 0.1})
    owner.delete(f"{path}/budgets/month", expect=403)
    owner.delete(f"{path}/budgets/day")
    for bad in ({}, {"tokens": -1}, {"tokens": 10**30}, {"dollars": 1}):
        owner.put(f"{path}/budgets/day", bad, expect=400)
    owner.put(f"{path}/budgets/week", {"tokens": 5}, expect=400)
    before = read_models(own)
    own.cli("rebuild")
    assert read_models(own) == before


def test_a_team_lead_cannot_lift_what_an_admin_set_or_confirmed(own):
    team = make_team(own)
    lead, path = make_user(own, "team-lead", [team]), f"/teams/{team}/budgets"
    lead.put(f"{path}/month", {"money": 200})
    own.api.put(f"{path}/month", {"money": 200})
    lead.put(f"{path}/month", {"money": 2000}, expect=403)
    lead.delete(f"{path}/month", expect=403)
    lead.put(f"{path}/day", {"money": 10})


def test_budgets_are_listed_page_by_page(own):
    owner = make_user(own)
    path = own.workspace(owner, attached=False).path
    for period in ("run", "day", "month"):
        owner.put(f"{path}/budgets/{period}", {"tokens": 5})
    first = owner.get("/budgets", limit=2)
    last = owner.get("/budgets", limit=2, cursor=first["next"])
    assert sorted(budget["period"] for budget in first["items"] + last["items"]) == ["day", "month", "run"]
    assert (len(own.api.get("/budgets", limit=1)["items"]), last["next"]) == (1, None)


def test_an_admin_limits_a_teams_models(own, model, priced):
    team = make_team(own)
    member, workspace = make_user(own, teams=[team]), own.workspace(model=priced)
    share(workspace, team)

    def run():
        return member.post(f"{workspace.path}/runs", {"input": model.script("Done.")}, wait=60)

    assert run()["status"] == "succeeded"
    own.cli("models", "limit", team, "scripted")
    assert f"may not use {priced}" in run()["error"]
    assert workspace.run(model.script("Done."))["status"] == "succeeded"
    own.api.put(f"/teams/{team}/models", {"local_only": True})
    assert run()["status"] == "succeeded"
    with MockProvider() as mock:
        mock.pages["/api/show"] = {"remote_host": "https://far.example"}
        mock.answers.append(ollama_lines({"content": "Hi."}))
        far = add_model(own, mock.url, "ollama", allow_remote=True)
        own.api.patch(f"{workspace.path}/agents/orchestrator", {"model": far["name"]})
        assert "only local models" in run()["error"]
        assert workspace.run("Go.")["output"] == "Hi."


def test_the_command_line_sets_and_shows_budgets(own, model, priced):
    workspace = own.workspace(model=priced)
    workspace.run(model.script("Done."))
    named = ("-w", workspace.name, "--per", "day")
    shown = own.cli("budgets", "set", *named, "--tokens", "1.5m", "--money", "12.50").stdout
    assert "110 of 1,500,000" in shown
    assert "0.0002 of 12.50" in shown
    own.cli("budgets", "set", *named, "--money", "1,5", expect=2)
    own.cli("budgets", "remove", *named)
    assert workspace.name not in own.cli("budgets").stdout
