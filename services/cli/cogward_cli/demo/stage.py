"""What an example plays on: one workspace of the scratch install, and whoever answers its questions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import msgspec

from cogward_cli.client import Client, path
from cogward_cli.demo.scripted import Script
from cogward_cli.output import at_terminal, note
from cogward_cli.runs import asking
from cogward_cli.runs.following import Follower
from cogward_proto.timeline import Entry
from cogward_proto.tools import Json

NO_PERSON = "answered by the demo itself, with no person"


@dataclass
class Stage:
    client: Client
    workspace: str
    models: list[str]  # The orchestrator's comes first.
    entries: list[Entry] = field(default_factory=list)
    declined: bool = False  # A person said no, so the example could not go all the way.

    def offer_only(self, *tools: str) -> None:
        """Small models do better with few tools."""
        self.client.patch(path("workspaces", self.workspace, "agents", "orchestrator"), {"tools": tools})

    def run(self, task: str, expected: Callable[[Json], bool]) -> None:
        """With no terminal, the demo approves the calls that the example is about, and rejects any other."""

        def answer_alone(client: Client, approval: Json) -> None:
            asking.show(approval)
            asking.answer(client, approval, expected(approval), NO_PERSON)

        note(f"\nTask: {task}\n", bold=True)
        run = self.client.post(path("workspaces", self.workspace, "runs"), {"input": task, "thread": "demo"})
        run = Follower(self.client, run["id"], approver=None if at_terminal() else answer_alone).follow()
        if run["error"]:
            note(f"The run {run['status']}: {run['error']}", fg="red")
        self.entries += msgspec.convert(
            list(self.client.items(path("runs", run["id"], "timeline"))), list[Entry]
        )
        refused = any(entry.kind == "answer" and entry.status == "rejected" for entry in self.entries)
        self.declined |= at_terminal() and (refused or run["status"] == "waiting")

    def saw(self, kind: str, **fields: object) -> bool:
        """Whether the timelines hold such an entry."""
        wanted = {"kind": kind, **fields}
        return any(
            all(getattr(entry, name) == value for name, value in wanted.items()) for entry in self.entries
        )


@dataclass(frozen=True)
class Example:
    scripts: Mapping[str, Script]  # By the task that each one answers.
    # Gives each thing that it is to show, and whether that happened.
    play: Callable[[Stage], dict[str, bool]]
