"""An install with something on every page, made through the API."""

import sys
from pathlib import Path

from harness.api import Workspace
from harness.gears import approve, dry_run, write_gear
from harness.model import Reply, call
from harness.people import make_user, share
from harness.provider import add_model
from harness.replays import either, start_replay

MCP_SERVER = Path(__file__).parents[1] / "mcp_servers/awkward_server.py"
WORDS = 'import json\nimport sys\n\ntext = json.load(sys.stdin)["text"]\nprint(len(text.split()))\n'
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


def config(engines):
    notes = {"command": sys.executable, "args": [str(MCP_SERVER)], "network": False}
    return engines.config("searxng", "duckduckgo") | {"mcp": {"servers": {"notes": notes}}}


class Furnished:
    """`workspace` is shared with the team of `member`, to view, and with that of `lead`, to work."""

    def __init__(self, server, model):
        self.server, self.api, self.model = server, server.api, model
        root = server.roots / "research"
        root.mkdir()
        (root / "README.md").write_text("# Release notes\n")
        made = self.api.post("/workspaces", {"name": "research", "model": "scripted", "root": str(root)})
        self.workspace = Workspace(self.api, made["id"], "research", root)
        for furnish in (self._people, self._library, self._gears, self._runs, self._outward, self._triggers):
            furnish()

    def run(self, task, *replies):
        return self.api.approve_all(self.workspace.start(f"{task} {self.model.script(*replies)}"))

    def _people(self):
        for team, access in (("platform", "work"), ("support", "view")):
            self.api.post("/teams", {"name": team})
            share(self.workspace, team, access)
        self.lead = make_user(self.server, "team-lead", ["platform"], name="lead@example.com")
        self.member = make_user(self.server, "member", ["support"], name="member@example.com")
        self.api.post("/tokens", {"name": "ci", "workspaces": ["research"]})
        self.api.put("/teams/support/models", {"local_only": True})
        self.api.put("/teams/platform/budgets/month", {"money": 200})
        self.api.put(f"{self.workspace.path}/budgets/day", {"money": 5, "tokens": 2_000_000})

    def _library(self):
        self.api.patch("/models/scripted", {"prices": {"input": 3, "output": 15}})
        add_model(self.server, self.model.url, model={"name": "small", "prices": {"input": 0, "output": 0}})
        self.api.put("/instructions/house-style", {"text": "Be brief.\n\nLead with the answer.\n"})
        self.api.post(f"{self.workspace.path}/bindings", {"path": "instructions/house-style"})
        self.document = self.api.get(f"{self.workspace.path}/branches")["shared"] + "/releases.md"
        for day in ("Friday", "Tuesday"):
            text = f"# Releases\n\nWe release on {day}.\nNotes go in `docs/`.\n"
            self.api.put("/context/document", {"path": self.document, "text": text})

    def _gears(self):
        about = {"description": "Counts the words in a text.", "schema": SCHEMA, "tags": ["text"]}
        gear = approve(self.api, write_gear(self.api, WORDS, name="word_count", **about))
        self.api.post(f"{self.workspace.path}/gears", {"gear": "word_count"})
        dry_run(self.workspace, gear, arguments={"text": "one two"})
        revised = WORDS.replace("text.split()", 'text.replace("-", " ").split()')
        self.api.post("/gears/word_count/versions", {"runtime": "python", "code": revised, **about})

    def _runs(self):
        read = Reply("I will read the notes first.", [call("read_file", path="README.md")], usage=(9000, 300))
        for version in ("1.1", "1.2", "1.3"):
            write = call("write_file", path=f"docs/{version}.md", content="Faster.\n")
            other = call("list_directory", path=".") if version == "1.3" else write
            self.run(f"Write the notes for {version}.", read, either(write, other), "The notes are written.")
        self.replay = start_replay(self.workspace, last=3, model="small")
        self.run("Look outside.", call("read_file", path="../secret"), "That is out of bounds.")

    def _outward(self):
        self.api.post(f"{self.workspace.path}/mcp", {"server": "notes"})
        self.run("Say hello.", call("notes__echo"), "Done.")
        self.api.put(f"{self.workspace.path}/web/grants/orchestrator", {})
        self.run("Look it up.", call("web_search", query="how do worm gears work"), "They have teeth.")

    def _triggers(self):
        schedule = {"name": "yearly", "message": "Summarise the year.", "cron": "0 9 1 7 *"}
        self.api.post(f"{self.workspace.path}/triggers", schedule | {"timezone": "Europe/Berlin"})
        self.api.post(f"{self.workspace.path}/triggers", {"name": "tickets", "message": "Triage this."})

    @property
    def pages(self):
        """The address of each view, and some text that shows it has its data."""
        return {
            "/gears": "v2 to review",
            "/gears?show=new": "json.load",
            "/gears/word_count": "Changes from v1",
            "/gears/word_count?show=runs": "Dry run",
            "/models": "Any model",
            "/mcp-servers": "no network",
            "/mcp-servers/notes": "notes__echo",
            "/instructions": "Lead with the answer",
            f"/context?workspace=research&path={self.document}&show=history": "We release on Friday",
            "/policy": "and no problems",
            "/workspaces/research/settings?tab=policy": "No policy of its own",
            "/workspaces/research/settings?tab=budgets": "Each day",
            "/audit": "web_search",
            "/searches": "how do worm gears work",
            "/spend": "Share of cost",
            "/spend?show=budgets": "Each month",
            "/people": "lead@example.com",
            "/people?show=teams": "member@example.com",
            "/people?show=map": "owned by admin",
            "/account": "Revoke",
            "/triggers?workspace=research": "Europe/Berlin",
            "/connect?workspace=research": "from openai",
            "/replays?workspace=research": "1 parted",
            f"/replays/research/{self.replay['id']}": "I will read the notes first",
        }
