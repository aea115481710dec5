from dataclasses import replace

from harness.api import eventually, unique
from harness.model import call
from harness.people import make_user


def test_a_view_token_reads_and_changes_nothing(server):
    owner = make_user(server)
    workspace = server.workspace(owner, attached=False)
    token = owner.with_token(server, scope="view")
    assert token.get(workspace.path)["access"] == 1
    token.post(f"{workspace.path}/runs", {"input": "hello"}, expect=403)
    token.post("/workspaces", {"name": unique("ws"), "model": "scripted"}, expect=403)


def test_a_work_token_starts_runs_but_neither_approves_nor_owns(server, model):
    admin = make_user(server, "admin")
    workspace, token = server.workspace(admin), admin.with_token(server, scope="work")
    run = replace(workspace, api=token).run(model.script(call("write_file", path="a", content="a")))
    (approval,) = token.approvals(run)
    assert not approval["may_answer"]
    token.answer(approval, expect=403)
    token.delete(workspace.path, expect=403)
    token.get("/users", expect=403)
    assert admin.approve_all(run)["status"] == "succeeded"


def test_no_token_makes_a_wider_one_or_a_session(server, workspace):
    admin = make_user(server, "admin")
    for narrow in ({"scope": "view"}, {"scope": "work"}, {"scope": "full", "workspaces": [workspace.name]}):
        admin.with_token(server, **narrow).post("/tokens", {"name": "wider", "scope": "full"}, expect=403)
    full, password = admin.with_token(server, scope="full", days=1), {"password": "a long password"}
    assert full.post("/tokens", {"name": "longer", "days": 300})["expires_at"] == full.issued["expires_at"]
    full.post("/sign-in-links", expect=403)
    full.put("/me/password", password, expect=403)
    full.post(f"/users/{admin.name}/sign-in-links", expect=403)
    full.put(f"/users/{admin.name}/password", password, expect=403)
    full.post(f"/users/{admin.name}/tokens", {"name": "longer"}, expect=403)
    full.post("/users", {"name": unique("u"), **password}, expect=403)
    server.client(None).post("/session", {"code": full.token}, expect=401)


def test_revoking_a_token_revokes_those_it_made_and_no_other(server):
    person = make_user(server)
    parent, other = person.with_token(server, scope="full"), person.with_token(server)
    child = server.client(parent.post("/tokens", {"name": "child"})["token"])
    make_user(server).delete(f"/tokens/{parent.issued['id']}", expect=404)
    person.delete(f"/tokens/{parent.issued['id']}")
    parent.get("/me", expect=401)
    child.get("/me", expect=401)
    assert [token["id"] for token in person.get("/tokens")["items"]] == [other.issued["id"]]
    assert other.get("/me")["method"] == "token"


def test_a_token_expires(server):
    token = make_user(server).with_token(server, days=0.5 / 86400)
    eventually(lambda: token.http.get("/me").status_code == 401, 5)


def test_a_token_cannot_name_a_workspace_that_its_user_cannot_see(server, workspace):
    make_user(server).post("/tokens", {"name": "probe", "workspaces": [workspace.name]}, expect=404)
