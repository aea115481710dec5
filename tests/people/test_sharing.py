from dataclasses import replace

from harness.people import make_team, make_user, share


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
