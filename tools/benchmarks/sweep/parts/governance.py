"""Approvals, people, money and policy."""

from itertools import count

import yaml

from harness.people import make_user
from sweep.trial import Trial, in_parallel

_TEAM_SIZE = 10


def approvals(t: Trial) -> None:
    workspace = t.workspace()
    tasks = [
        t.inputs.steps(1, "write_file", path=t.inputs.name(), content=t.inputs.prose(150))
        for _ in range(t.sized(50, "pending approvals"))
    ]
    runs = in_parallel(workspace.run, tasks)
    t.get("List a page", "/approvals", status="pending")
    t.get("List their threads", f"{workspace.path}/threads")
    t.get("List their runs", "/runs", status="waiting")
    t.cli("approvals list")
    t.page("The home page", "/", "write_file")
    t.page("Their workspace", workspace.path, "write_file")
    t.time("Approve one, to its run's end", lambda: t.api.approve_all(runs.pop()))
    t.once("Delete their workspace", lambda: t.api.delete(workspace.path))


def people(t: Trial) -> None:
    size = t.sized(30, "users, each with a workspace and budgets")
    teams = [t.api.post("/teams", {"name": t.inputs.name()})["name"] for _ in range(size // _TEAM_SIZE)]

    def settle(place: tuple[str, list[str]]) -> None:
        name, own = place
        user = t.api.post("/users", {"name": name, "teams": own})
        path = f"/workspaces/{t.api.post('/workspaces', {'name': name, 'model': 'scripted'})['name']}"
        t.api.put(f"{path}/shares/{own[0]}", {"access": "work"})
        t.api.put(f"{path}/owner", {"user": user["id"]})
        for subject in (path, f"/users/{name}"):
            t.api.put(f"{subject}/budgets/month", {"money": 1000})
        assert t.api.post(f"{path}/runs", {"input": "Hello."}, wait=60)["status"] == "succeeded"

    places = [(t.inputs.name(), t.inputs.sample(teams, t.inputs.randint(1, 2))) for _ in range(size)]
    in_parallel(settle, places)
    name, own = places[0]
    t.api.put(f"/teams/{own[0]}/budgets/month", {"money": 1000})
    member = make_user(t.server, teams=own)
    t.time(
        "A member's turn under budgets",
        lambda: member.post(f"/workspaces/{name}/runs", {"input": "Hi."}, wait=60),
    )
    t.time("A member's workspaces", lambda: member.get("/workspaces"))
    t.get("The access map", "/access-map")
    t.get("Spend by workspace and day, as CSV", "/spend.csv", by=["workspace", "day"])
    t.time("Remove a user", lambda: t.api.delete(f"/users/{places.pop()[0]}", heir="admin"))
    for command in ("users list", "workspaces list", "budgets list", "teams map"):
        t.cli(command)
    t.cli("spend", "--by", "workspace")
    t.page("Users", "/people", teams[0])
    t.page("Teams", "/people?show=teams", min(teams))
    t.page("The access map", "/people?show=map", "owned by")
    t.page("Workspaces", "/workspaces", min(name for name, _ in places))
    t.page("Spend", "/spend", "Share of cost")
    t.page("Budgets", "/spend?show=budgets", "Each month")


def policy(t: Trial) -> None:
    workspace = t.workspace()
    files = [str(path.relative_to(workspace.root)) for path in t.inputs.tree(workspace.root, 250)]
    in_parallel(lambda task: t.finish(workspace, task), [t.inputs.steps(8, path=path) for path in files])
    text = yaml.safe_dump({"default_action": "ALLOW", "rules": t.inputs.rules(t.sized(200, "rules"))})
    path, drafts = f"{workspace.path}/policy", count()

    def draft() -> dict[str, str]:
        """One that the server has not read before."""
        return {"text": f"{text}# {next(drafts)}\n"}

    call = {"tool": "read_file", "arguments": {"path": files[0]}}
    t.time("Check", lambda: t.api.post(f"{path}/check", draft()))
    t.cli("policy check", t.file("policy.yaml", text))
    t.time("Simulate 2,000 calls", lambda: t.api.post(f"{path}/simulate", draft()))
    t.once("Save", lambda: t.api.put(path, {"text": text, "version": t.api.get(path)["version"]}))
    t.once("The first turn under them", lambda: t.finish(workspace, t.inputs.steps(1)))
    t.turn("A turn of 8 steps", workspace, t.inputs.steps(8, path=files[0]))
    t.time("Explain a call", lambda: t.api.post(f"{path}/explain", call))
    t.page("The editor", f"{workspace.path}/settings?tab=policy", " rules")
