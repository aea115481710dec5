"""Every route and WebSocket in the route table, as every kind of caller.

A body is first one that no route accepts, so a 400 shows that the caller got past the guard. Then come
good bodies, with which the least of those allowed must succeed, and the others are still refused.
"""

import re
import uuid

import pytest
from litestar import get
from websockets.exceptions import InvalidStatus

from cogward_gateway.app import make_app, permission_of
from harness.api import unique
from harness.model import call
from harness.people import make_team, make_user, share

SECRET = "the-secret-of-the-workspace"
OWNERS = {"owner", "admin"}
WORKERS = OWNERS | {"member", "team-lead", "work token"}
VIEWERS = WORKERS | {"viewer", "view token"}
PEOPLE = OWNERS | {"member", "team-lead", "viewer", "outsider"}
TOKENS = {"view token", "work token", "token for elsewhere"}  # All three are the admin's.
MAY = {
    "public": PEOPLE | TOKENS | {"nobody"},
    "within_reach": PEOPLE | TOKENS,
    "signed_in": PEOPLE | {"view token", "work token"},
    "in_person": PEOPLE,
    "lead_or_admin": {"team-lead", "admin"},
    "admin_only": {"admin"},
    "may_view": VIEWERS,
    "may_copy": VIEWERS - TOKENS,
    "may_work": WORKERS,
    "may_own": OWNERS,
}
IN_A_WORKSPACE = re.compile(r"\{(workspace|run|thread|approval|entry):")
GUARD = re.compile(
    r"sign in, or send|there is no such (workspace|run|thread|approval|entry)$|this needs the role"
    r"|only (its owner|someone who may work).* in this workspace|an API token cannot|a token of scope|this token works"
)


def route_table():
    for route in make_app(None).routes:
        for handler in getattr(route, "route_handlers", None) or [route.route_handler]:
            for method in sorted(set(getattr(handler, "http_methods", ["SOCKET"])) - {"OPTIONS", "HEAD"}):
                yield method, route.path, permission_of(handler).name


ROUTES = sorted(route_table())


def expected_refusal(who, method, path, permission):
    allowed = MAY[permission]
    if method not in ("GET", "SOCKET") and permission != "public":
        only_reads = permission == "signed_in" or "{approval:" in path
        allowed = allowed - ({"view token", "work token"} if only_reads else {"view token"})
    if who in allowed:
        return None
    if who == "nobody":
        return 401
    return 404 if permission.startswith("may_") and who not in VIEWERS else 403


class Scene:
    """A shared workspace with a run that waits for approval, and everyone who might ask about it."""

    def __init__(self, server, model):
        self.server, self.model, self.teams = server, model, (make_team(server), make_team(server))
        self.cast()

    def cast(self):
        server, (workers, viewers) = self.server, self.teams
        admin = make_user(server, "admin")
        self.callers = {
            "nobody": server.client(None),
            "outsider": make_user(server),
            "token for elsewhere": admin.with_token(server, scope="full", workspaces=["default"]),
            "view token": admin.with_token(server, scope="view"),
            "work token": admin.with_token(server, scope="work"),
            "viewer": make_user(server, teams=[viewers]),
            "member": make_user(server, teams=[workers]),
            "team-lead": make_user(server, "team-lead", [workers]),
            "owner": make_user(server),
            "admin": admin,
        }
        self.build()

    def build(self):
        owner = self.callers["owner"]
        workspace = self.server.workspace(owner, attached=False, description=SECRET)
        share(workspace, self.teams[0], "work")
        share(workspace, self.teams[1], "view")
        run = workspace.run(f"{SECRET} {self.model.script(call('write_file', path='a', content=SECRET))}")
        folder = owner.get(f"{workspace.path}/branches")["shared"]
        owner.put("/context/document", {"path": f"{folder}/note.md", "text": SECRET})
        self.query = {
            "workspace_id": workspace.id,
            "folder": folder,
            "path": f"{folder}/note.md",
            "query": "secret",
        }
        self.private = (SECRET, workspace.name, workspace.id, run["id"])
        self.values = {
            "workspace": workspace.name,
            "agent": "orchestrator",
            "run": run["id"],
            "thread": run["thread_id"],
            "approval": owner.approvals(run)[0]["id"],
            "entry": owner.timeline(run)[0]["id"],
        }
        self.built = self.events()

    def events(self):
        return self.server.sql(
            "select count(*) from log.events where workspace::text = $1", self.query["workspace_id"]
        )

    def mend(self, who):
        """After a request that needed no body, and so may have ended something."""
        if self.events() != self.built:
            assert who in WORKERS, f"{who} changed the workspace"
            self.build()
        if who != "nobody" and not self.callers[who].http.get("/me").is_success:
            self.cast()

    def url(self, path):
        unknown = {"uuid": uuid.UUID(int=7), "int": 7}
        return re.sub(
            r"\{(\w+):(\w+)\}",
            lambda m: str(self.values.get(m[1]) or unknown.get(m[2]) or unique("none")),
            path,
        )

    def ask(self, who, method, path):
        """The status and the text of the answer. A socket that opens gives 101."""
        caller = self.callers[who]
        if method == "SOCKET":
            try:
                with caller.socket(self.url(path).removeprefix("/api/v1")):
                    return 101, ""
            except InvalidStatus as refusal:
                return refusal.response.status_code, ""
        body = None if method == "GET" else {"no such field": 0}
        response = caller.http.request(method, self.server.url + self.url(path), json=body, params=self.query)
        if response.is_success and method != "GET":
            self.mend(who)
        refused = response.headers.get("content-type") == "application/problem+json"
        return response.status_code, response.json()["detail"] if refused else response.text


@pytest.fixture(scope="module")
def scene(start_server, model):
    return Scene(start_server({"terminal": True, "model": {"discover": [model.url]}}), model)


@pytest.mark.parametrize(("method", "path", "permission"), ROUTES)
def test_a_route_lets_in_exactly_those_whom_its_permission_names(scene, method, path, permission):
    for who in scene.callers:
        private, refusal = scene.private, expected_refusal(who, method, path, permission)
        status, text = scene.ask(who, method, path)
        if method == "SOCKET":
            assert status == (403 if refusal else 101), who
        elif refusal:
            assert (status, bool(GUARD.match(text))) == (refusal, True), (who, text)
        elif status >= 400:
            narrowed_later = who not in OWNERS and permission == "within_reach"
            assert status != 500 and (narrowed_later or not GUARD.match(text)), (who, status, text)
        elif who not in VIEWERS:
            assert not [word for word in private if word in text], who


def good_writes(scene):
    """Each route with a body that works, and those whom it allows if its guard does not tell."""
    at, team = "/workspaces/{workspace:str}", scene.teams[0]
    gear = scene.callers["owner"].post(
        "/gears", {"name": unique("gear"), "description": "Counts.", "runtime": "python", "code": "print(1)"}
    )
    scene.values |= {"team": team, "period": "month", "user": scene.callers["member"].name}
    scene.values |= {"agent": "worker", "trigger": "hook"}
    rules, note = "rules: [{tool: execute_command, action: DENY}]", scene.query["path"]
    yield "POST", f"{at}/agents", {"name": "worker", "role": "Work."}, None
    yield "PATCH", at + "/agents/{agent:str}", {"role": "Work hard."}, None
    yield "POST", f"{at}/wires", {"source": "orchestrator", "target": "worker"}, None
    yield "POST", f"{at}/gears", {"gear": gear["name"]}, None
    yield "POST", f"{at}/bindings", {"path": note}, None
    yield "POST", f"{at}/files/folders", {"path": "made"}, None
    yield "POST", f"{at}/files/rename", {"path": "made", "to": "moved"}, None
    yield "PUT", f"{at}/files/text", {"text": "Saved."}, None
    yield "POST", f"{at}/triggers", {"name": "hook", "message": "Look."}, None
    yield "PUT", "/context/document", {"path": note, "text": "Changed."}, WORKERS
    yield "POST", "/apply", {"text": f"{{name: {scene.values['workspace']}, description: Applied}}"}, OWNERS
    yield "PATCH", at, {"description": "Patched"}, None
    yield "PUT", f"{at}/policy", {"text": rules, "version": 0}, None
    yield "PUT", at + "/budgets/{period:str}", {"tokens": 10**9}, None
    yield "PUT", "/teams/{team:str}/budgets/{period:str}", {"tokens": 10**9}, None
    yield "PUT", "/users/{user:str}/budgets/{period:str}", {"tokens": 10**9}, None
    yield "PUT", "/teams/{team:str}/models", {"local_only": True}, None
    yield "POST", "/teams", {"name": unique("team")}, None
    yield "POST", "/users", {"name": unique("user")}, None
    yield "POST", f"{at}/clone", {"name": unique("clone")}, None
    yield "PUT", at + "/shares/{team:str}", {"access": "work"}, None
    yield "POST", f"{at}/runs", {"input": scene.model.script("Done.")}, None
    yield "PUT", f"{at}/owner", {"user": scene.callers["admin"].name}, None


def test_a_good_write_works_for_the_least_who_may_and_for_nobody_who_may_not(scene):
    scene.build()
    permissions = {(method, path): permission for method, path, permission in ROUTES}
    for method, path, body, named in good_writes(scene):
        permission, url = permissions[method, f"/api/v1{path}"], scene.url(path)
        allowed = named or {
            who for who in scene.callers if not expected_refusal(who, method, path, permission)
        }
        least = next(who for who in scene.callers if who in allowed & PEOPLE)
        for who in [*(who for who in scene.callers if who not in allowed), least]:
            answer = scene.callers[who].http.request(method, url, json=body, params={"path": "a.txt"})
            refused = answer.status_code in (401, 403, 404) or "is taken" in answer.text
            assert answer.is_success if who == least else refused, (who, method, path, answer.text)


def test_a_route_about_a_workspace_checks_access_to_it():
    for method, path, permission in ROUTES:
        if IN_A_WORKSPACE.search(path):
            assert permission.startswith("may_") or permission == "admin_only", (method, path)
        assert permission != "may_view" or method in ("GET", "POST", "SOCKET"), (method, path)


def test_a_route_that_declares_no_permission_is_refused():
    @get("/open")
    async def unguarded() -> None:
        pass

    with pytest.raises(TypeError, match="must declare one permission"):
        permission_of(unguarded)
