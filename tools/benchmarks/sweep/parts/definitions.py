"""What agents are made of and given: workspaces, gears, MCP tools, documents and triggers."""

import json

import yaml

from harness.gears import approve, dry_run, write_gear
from sweep.inputs import Inputs
from sweep.trial import Trial, in_parallel


def _blueprint(inputs: Inputs, agents: int) -> dict[str, object]:
    names = ["orchestrator", *(inputs.name() for _ in range(agents - 1))]
    wires = {(inputs.choice(names[:n]), names[n]) for n in range(1, agents) for _ in range(2)}
    instructions = {inputs.name(): inputs.prose(100) for _ in range(agents // 5)}
    return {
        "name": "crowd",
        "agents": [{"name": name, "model": "scripted", "role": inputs.prose(120)} for name in names],
        "wires": [{"source": source, "target": target} for source, target in sorted(wires)],
        "instructions": instructions,
        "bindings": [
            {"path": f"instructions/{name}", "agent": inputs.choice(names)} for name in instructions
        ],
    }


def workspaces(t: Trial) -> None:
    file, path = _blueprint(t.inputs, t.sized(30, "agents")), "/workspaces/crowd"
    text = yaml.safe_dump(file)
    t.once("Apply a new workspace", lambda: t.api.post("/apply", {"text": text}))
    t.time("Apply it unchanged", lambda: t.api.post("/apply", {"text": text}))
    t.get("Export", f"{path}/export")
    t.time("Clone", lambda: t.api.post(f"{path}/clone", {"name": t.inputs.name()}))
    t.cli("apply", "-f", t.file("crowd.yaml", text), "-w", "imported", "--yes")
    t.cli("agents list", "-w", "crowd")

    def add_and_wire() -> None:
        name = t.api.post(f"{path}/agents", {"name": t.inputs.name(), "role": "Work."})["name"]
        t.api.post(f"{path}/wires", {"source": "orchestrator", "target": name})

    def change_and_run() -> None:
        t.api.patch(f"{path}/agents/orchestrator", {"role": t.inputs.words(9)})
        assert t.api.post(f"{path}/runs", {"input": task}, wait=60)["status"] == "succeeded"

    task = t.inputs.steps(1, "delegate", agent=file["agents"][1]["name"], task="Work.")
    t.time("Add and wire an agent", add_and_wire)
    t.time("Edit an agent, then delegate", change_and_run)
    t.page("Open the workspace", path, file["agents"][1]["name"])
    t.page("Open its blueprint", path, file["agents"][-1]["name"], layout="Wire up")
    t.once("Delete the workspace", lambda: t.api.delete(path))


def gears(t: Trial) -> None:
    workspace, names = t.workspace(), []
    for _ in range(t.sized(20, "granted gears")):
        code = "".join(f"# {line}\n" for line in t.inputs.lines(80).splitlines()) + "print(1)\n"
        about = {"name": t.inputs.name(), "description": t.inputs.words(20), "schema": t.inputs.schema()}
        gear = approve(t.api, write_gear(t.api, code, **about))
        t.api.post(f"{workspace.path}/gears", {"gear": about["name"]})
        names.append(about["name"])
    t.get("Search the catalog", "/gears", q=t.inputs.words(1))
    t.time("Write and approve one more", lambda: approve(t.api, write_gear(t.api, code)))
    t.tool("A turn that runs one", workspace, f"gear_{t.inputs.choice(names)}")
    t.time("A dry run", lambda: dry_run(workspace, gear))
    t.get("Export their workspace", f"{workspace.path}/export")
    t.cli("gears list")
    t.page("The catalog", "/gears", min(names))


def mcp(t: Trial) -> None:
    workspace = t.workspace()
    tools = [
        {"name": t.inputs.name(), "description": t.inputs.words(25), "inputSchema": t.inputs.schema()}
        for _ in range(t.sized(40, "MCP tools"))
    ]
    t.file("mcp/tools.json", json.dumps(tools))
    listed = t.once("List them afresh", lambda: t.api.post("/mcp/servers/many/refresh"))
    t.api.post("/mcp/servers/many/accept", {"digest": listed["digest"]})
    t.api.post(f"{workspace.path}/mcp", {"server": "many"})
    t.once("The first turn with them", lambda: t.finish(workspace, "Hello."))
    t.tool("A turn that calls one, approved", workspace, f"many__{t.inputs.choice(tools)['name']}")
    t.turn("A turn of 8 other steps", workspace, t.inputs.steps(8))
    t.cli("mcp tools", "many")
    t.page("The server's page", "/mcp-servers/many", tools[-1]["name"])


def context(t: Trial) -> None:
    workspace = t.workspace()
    top = t.api.get(f"{workspace.path}/branches")["shared"].removesuffix("/shared")
    folders = [f"{top}/shared", *(f"{top}/{t.inputs.name()}" for _ in range(9))]
    documents = [
        {"path": f"{folders[n % 10]}/{t.inputs.name()}.md", "text": t.inputs.prose(t.inputs.randint(30, 300))}
        for n in range(t.sized(100, "documents, a tenth in the prompt"))
    ]
    in_parallel(lambda document: t.api.put("/context/document", document), documents)
    t.get("Search for what none holds", "/context/search", query="no such phrase", folder=top)
    t.turn("A turn of 8 steps", workspace, t.inputs.steps(8))
    t.tool("A turn that remembers", workspace, "remember", text=t.inputs.words(30))
    t.tool("A turn that searches", workspace, "context_search", query=t.inputs.words(2))
    t.cli("context list", "-w", workspace.name)
    t.cli("inspect", "-w", workspace.name)
    t.page("The documents' page", f"/context?workspace={workspace.name}", "shared")

    lines, path = t.inputs.lines(t.sized(1000, "lines in a document")).splitlines(True), f"{top}/long.md"

    def revise() -> None:
        for _ in range(len(lines) // 50):
            lines[t.inputs.randrange(len(lines))] = t.inputs.lines(1)
        t.api.put("/context/document", {"path": path, "text": "".join(lines)})

    revise()
    t.once("Save a version", revise)
    t.get("Compare two versions", "/context/diff", path=path)
    t.page("Its history", f"/context?workspace={workspace.name}&path={path}&show=history", "long.md")


def triggers(t: Trial) -> None:
    workspace = t.workspace()
    path = f"{workspace.path}/triggers"
    for _ in range(t.sized(19, "schedules")):
        cron = f"{t.inputs.randrange(60)} {t.inputs.randrange(24)} 29 2 *"
        last = t.api.post(path, {"name": t.inputs.name(), "message": t.inputs.words(30), "cron": cron})
    hook = t.api.post(path, {"name": "hook", "message": "Sort this.", "per_minute": 6000})
    sender = t.server.client(hook["key"])
    t.get("List them", path)
    t.time("A webhook's run", lambda: sender.post(f"/hooks/{hook['id']}", {"title": "Hello."}, wait=60))
    t.cli("triggers list", "-w", workspace.name)
    t.page("Their page", f"/triggers?workspace={workspace.name}", last["cron"])
