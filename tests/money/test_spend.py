import csv
import io

import pytest

from harness.model import Reply, call
from harness.people import make_team, make_user, share
from harness.provider import MockProvider, add_model, anthropic_events


@pytest.fixture(scope="module")
def own(start_server):
    return start_server()


def rows(api, key, *columns, **query):
    return {row[key]: tuple(row[c] for c in columns) for row in api.get("/spend", **query)["items"]}


def test_spend_is_kept_for_each_agent_and_outlives_it(own, model, priced):
    workspace = own.workspace(model=priced)
    workspace.add_agent("worker")
    workspace.run(model.script(call("delegate", agent="worker", task=model.script("Worked.")), "Done."))
    own.api.delete(f"{workspace.path}/agents/worker")
    found = rows(own.api, "agent", "calls", "input_tokens", "cost", by="agent", workspace=workspace.name)
    assert found == {"orchestrator": (2, 200, 0.0004), "worker": (1, 100, 0.0002)}
    every = ["day", "team", "user", "workspace", "agent", "model"]
    first = own.api.get("/spend", by=every, workspace=workspace.name, limit=1)
    second = own.api.get("/spend", by=every, workspace=workspace.name, limit=1, cursor=first["next"])
    assert (first["total"]["cost"], second["items"][0]["agent"], second["next"]) == (0.0006, "worker", None)
    assert own.api.get("/spend", by="agent", workspace=workspace.name)["total"] == first["total"]
    assert own.api.get("/spend", until="2020-01-31")["items"] == []


def test_what_was_not_reported_or_priced_is_unknown_and_not_zero(own, model, priced):
    unpriced, unreported = own.workspace(), own.workspace(model=priced)
    unpriced.run(model.script("Done."))
    unreported.run(model.script(Reply("Done.", usage=None)))
    found = rows(own.api, "workspace", "input_tokens", "cost", "unreported_calls", by="workspace")
    assert (found[unpriced.name], found[unreported.name]) == ((100, None, 0), (None, None, 1))
    unreported.run(model.script("Done."))
    assert "0.0002 + unknown" in own.cli("spend", "--by", "agent", "-w", unreported.name).stdout


def test_a_reader_sees_their_workspaces_their_own_spend_and_those_they_lead(own, model):
    team = make_team(own)
    lead, member, peer = make_user(own, "team-lead", [team]), *(make_user(own, teams=[team]) for _ in "ab")
    private, shared = own.workspace(member, attached=False), own.workspace(member, attached=False)
    share(shared, team, "view")
    for workspace in (private, shared, own.workspace()):
        workspace.run(model.script("Done."))
    assert rows(member, "workspace", "calls", by="workspace") == {private.name: (1,), shared.name: (1,)}
    assert rows(peer, "workspace", "calls", by="workspace") == {shared.name: (1,)}
    assert rows(lead, "workspace", "agent", by="agent") == {shared.name: ("orchestrator",), None: (None,)}
    assert rows(lead, "team", "calls", by="team") == rows(own.api, "team", "calls", by="team", team=team)
    assert rows(lead, "user", "calls", by="user") == {member.name: (2,)}
    assert make_user(own).get("/spend", team=team)["total"]["calls"] == 0
    lead.get("/spend", workspace=private.name, expect=404)
    confined = member.with_token(own, scope="view", workspaces=[shared.name])
    assert confined.get("/spend")["total"]["calls"] == 1


def test_a_report_has_every_kind_of_token_that_its_cost_is_made_of(own):
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 2000, "cache_read_input_tokens": 300}
    with MockProvider() as mock:
        mock.answers.append(anthropic_events([{"type": "text", "text": ""}, {"text": "Done."}], usage=usage))
        name = add_model(own, mock.url, "anthropic")["name"]
        own.workspace(model=name).run("Go.")
    found = rows(own.api, "model", "input_tokens", "cached_tokens", "cache_write_tokens", model=name)
    assert found == {name: (2310, 300, 2000)}


def test_csv_holds_no_formula(own, model):
    name = add_model(own, model.url, model={"name": '=HYPERLINK("x","y")'})["name"]
    own.workspace(model=name).run(model.script("Done."))
    (row,) = csv.DictReader(io.StringIO(own.cli("spend", "--csv", "--model", name).stdout))
    assert (row["model"], row["input_tokens"], row["cost"]) == (f"'{name}", "100", "unknown")


@pytest.mark.parametrize(
    "query",
    [{"by": "colour"}, {"since": "soon"}, {"since": "9999-01-01"}, {"model": "\x00"}, {"cursor": "x"}],
)
def test_a_bad_question_is_refused(own, query):
    own.api.get("/spend", expect=400, **query)
