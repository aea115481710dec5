import time
from dataclasses import replace

import pytest

from harness.api import eventually
from harness.model import call
from harness.people import closing_code, make_team, make_user, share


def names(person):
    return {found["name"]: found["access"] for found in person.get("/workspaces")["items"]}


def test_shares_are_independent_and_the_widest_counts(server):
    red, blue = make_team(server), make_team(server)
    owner, both, only_red = (
        make_user(server, teams=[red]),
        make_user(server, teams=[red, blue]),
        make_user(server, teams=[red]),
    )
    workspace = server.workspace(owner, attached=False)
    assert names(both) == {}
    both.get(workspace.path, expect=404)

    share(workspace, red, "view")
    share(workspace, blue, "work")
    assert [found["access"] for found in both.get("/workspaces")["items"]] == [2]
    assert [found["access"] for found in owner.get("/workspaces")["items"]] == [3]
    assert replace(workspace, api=both).run("hello")["status"] == "succeeded"
    only_red.post(f"{workspace.path}/runs", {"input": "hello"}, expect=403)
    both.delete(workspace.path, expect=403)

    owner.delete(f"{workspace.path}/shares/{blue}")
    assert names(both) == names(only_red) == {workspace.name: 1}
    server.api.delete(f"/teams/{red}")
    assert names(both) == {}
    assert owner.get(f"{workspace.path}/shares")["shares"] == []


def test_a_token_that_names_workspaces_sees_no_others_in_any_list(server):
    owner = make_user(server)
    named, other = server.workspace(owner, attached=False), server.workspace(owner, attached=False)
    mine, hidden = named.run("hello"), other.run("hello")
    token = owner.with_token(server, workspaces=[named.name])
    assert names(token) == {named.name: 2}
    assert [run["id"] for run in token.get("/runs")["items"]] == [mine["id"]]
    token.get(f"/runs/{hidden['id']}", expect=404)
    token.get("/teams", expect=403)


@pytest.mark.parametrize(
    "loss", ["unshared", "view only", "left the team", "disabled", "removed", "token revoked"]
)
def test_losing_access_ends_streams_and_runs(server, model, workspace, loss):
    team = make_team(server)
    share(workspace, team)
    person = make_user(server, teams=[team])
    client = person.with_token(server) if loss == "token revoked" else person
    theirs = replace(workspace, api=client)
    waiting = theirs.run(model.script(call("write_file", path="a.txt", content="a")))
    assert waiting["status"] == "waiting"

    with client.socket(f"{workspace.path}/stream") as socket:
        {
            "unshared": lambda: server.api.delete(f"{workspace.path}/shares/{team}"),
            "view only": lambda: share(workspace, team, "view"),
            "left the team": lambda: server.api.delete(f"/teams/{team}/members/{person.name}"),
            "disabled": lambda: server.api.patch(f"/users/{person.name}", {"disabled": True}),
            "removed": lambda: server.api.delete(f"/users/{person.name}"),
            "token revoked": lambda: person.delete(f"/tokens/{client.issued['id']}"),
        }[loss]()
        if loss != "view only":
            assert closing_code(socket) == (4404 if loss in ("unshared", "left the team") else 4401)
    eventually(lambda: server.api.get(f"/runs/{waiting['id']}")["status"] == "cancelled", 10)
    assert server.api.approvals(waiting) == []
    assert not (workspace.root / "a.txt").exists()


def test_lists_across_workspaces_come_in_order_page_by_page(server, model, workspace):
    person, asks = make_user(server), model.script(call("write_file", path="a", content="a"))
    own = [server.workspace(person, attached=False) for _ in range(2)]
    runs = [own[n % 2].run(asks)["id"] for n in range(3)][::-1]
    hidden = workspace.run(asks)["id"]
    for path, key in (("/runs", "id"), ("/approvals", "run_id")):
        first = person.get(path, limit=2)
        rest = person.get(path, limit=2, cursor=first["next"])
        assert [item[key] for item in first["items"] + rest["items"]] == runs
        assert [item[key] for item in server.api.get(path, limit=4)["items"]] == [hidden, *runs]


@pytest.mark.parametrize("by_token", [False, True])
def test_losing_access_closes_a_terminal_for_good(server, workspace, by_token):
    team = make_team(server)
    share(workspace, team)
    person = make_user(server, teams=[team])
    terminals = f"{workspace.path}/terminals"
    client = person.with_token(server) if by_token else person
    with client.socket(f"{terminals}/{client.post(terminals, {})['id']}/stream") as socket:
        socket.send(b"while :; do echo >> ticks; sleep 0.05; done\n")
        eventually((workspace.root / "ticks").exists)
        person.delete(f"/tokens/{client.issued['id']}") if by_token else share(workspace, team, "view")
        assert closing_code(socket) in (4401, 4403, 1000)  # The executor may end the shell first.

    def stopped():
        size = (workspace.root / "ticks").stat().st_size
        time.sleep(0.4)
        return (workspace.root / "ticks").stat().st_size == size

    eventually(stopped, 10)


def test_a_removed_users_workspaces_go_to_the_heir_with_their_shares(server):
    team = make_team(server)
    leaver, heir = make_user(server), make_user(server)
    workspace = server.workspace(leaver, attached=False)
    share(workspace, team, "view")
    server.api.delete(f"/users/{leaver.name}", heir="nobody-at-all", expect=404)
    leaver.get("/me")
    server.api.delete(f"/users/{leaver.name}", heir=heir.name)
    assert names(heir) == {workspace.name: 3}
    (mapped,) = [
        found for found in server.api.get("/access-map")["workspaces"] if found["id"] == workspace.id
    ]
    assert (mapped["owner"], [(s["team"], s["access"]) for s in mapped["shares"]]) == (
        heir.name,
        [(team, "view")],
    )


def test_an_owner_who_hands_a_workspace_over_loses_it(server):
    giver, taker = make_user(server), make_user(server)
    workspace = server.workspace(giver, attached=False)
    assert giver.put(f"{workspace.path}/owner", {"user": taker.name})["owner"] == taker.name
    assert (names(giver), names(taker)) == ({}, {workspace.name: 3})


def test_a_team_lead_manages_only_the_members_of_their_own_teams(server):
    own, other = make_team(server), make_team(server)
    lead, peer, member = (
        make_user(server, "team-lead", [own]),
        make_user(server, "team-lead"),
        make_user(server),
    )
    lead.put(f"/teams/{own}/members/{member.name}")
    assert member.get("/me")["teams"] == [own]
    lead.put(f"/teams/{other}/members/{member.name}", expect=403)
    lead.put(f"/teams/{other}/members/{lead.name}", expect=403)
    lead.put(f"/teams/{own}/members/{peer.name}", expect=403)
    assert lead.get(f"/teams/{other}")["members"] is None
    lead.delete(f"/teams/{own}/members/{member.name}")
    assert member.get("/me")["teams"] == []
