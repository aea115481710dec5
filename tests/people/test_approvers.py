from dataclasses import replace

import pytest
import yaml

from harness.model import call
from harness.people import make_team, make_user, share


@pytest.fixture(scope="module")
def company(server):
    teams = own, other, viewers = make_team(server), make_team(server), make_team(server)
    return teams, {
        "requester": make_user(server, teams=[own, viewers]),
        "peer": make_user(server, teams=[own]),
        "their lead": make_user(server, "team-lead", [own]),
        "another lead": make_user(server, "team-lead", [other]),
        "their lead who only views": make_user(server, "team-lead", [viewers]),
        "admin": make_user(server, "admin"),
    }


@pytest.mark.parametrize(
    ("asker", "approvers", "may"),
    [
        ("requester", None, {"requester", "their lead", "admin"}),
        ("requester", ["requester"], {"requester"}),
        ("requester", ["other"], {"peer", "their lead", "another lead", "admin"}),
        ("requester", ["team-lead"], {"their lead", "admin"}),
        ("requester", ["admin"], {"admin"}),
        ("their lead", ["team-lead"], {"their lead", "admin"}),
        ("their lead", ["team-lead", "other"], {"admin"}),
    ],
)
def test_only_those_whom_the_rule_names_can_answer(server, model, workspace, company, asker, approvers, may):
    teams, people = company
    for team, access in zip(teams, ("work", "work", "view"), strict=True):
        share(workspace, team, access)
    rule = {"tool": "write_file", "action": "PROMPT"} | ({"approvers": approvers} if approvers else {})
    server.api.put(f"{workspace.path}/policy", {"text": yaml.safe_dump({"rules": [rule]}), "version": 0})
    run = replace(workspace, api=people[asker]).run(model.script(call("write_file", path="a", content="a")))

    assert {who for who, person in people.items() if person.approvals(run)[0]["may_answer"]} == may
    (approval,) = server.api.approvals(run)
    for who in people.keys() - may:
        people[who].answer(approval, expect=403)
    people[min(may)].answer(approval)
    assert server.api.wait(run)["status"] == "succeeded"
    query = "select data->>'method' from log.events where stream::text = $1 and type = 'approval.answered.v1'"
    assert [row[0] for row in server.sql(query, run["id"])] == ["link"]
