"""A tool is declared once. Policy, taint, retries and the UI derive from its declaration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar

import msgspec

from cogward_proto.subjects import Service

Json = dict[str, Any]
A = TypeVar("A")


class Effect(StrEnum):
    READS = "reads"
    WRITES_FILES = "writes_files"
    RUNS_COMMANDS = "runs_commands"
    RUNS_GEAR = "runs_gear"
    DELEGATES = "delegates"
    CHANGES_STATE = "changes_state"  # Durable state other than files.
    CHANGES_SETUP = "changes_setup"  # What an existing agent is told or may reach; with CHANGES_STATE.
    GOES_OUTWARD = "goes_outward"
    RETURNS_UNTRUSTED = "returns_untrusted"
    SAFE_TO_REPEAT = "safe_to_repeat"


READING = frozenset({Effect.READS, Effect.SAFE_TO_REPEAT})
CHANGING = frozenset({Effect.CHANGES_STATE})
CHANGING_SETUP = frozenset({Effect.CHANGES_STATE, Effect.CHANGES_SETUP})
_EXCLUSIVE = frozenset({Effect.WRITES_FILES, Effect.RUNS_COMMANDS, Effect.CHANGES_STATE})


@dataclass(frozen=True, kw_only=True, eq=False)
class Tool(Generic[A]):
    name: str
    description: str
    owner: Service
    effects: frozenset[Effect]
    arguments: type[A]  # A Command, or `dict` together with `json_schema`.
    json_schema: Json | None = None
    # "granted" tools reach an agent only through a tool source; "people" tools never do.
    audience: Literal["agents", "orchestrator", "granted", "people"] = "agents"
    paths: tuple[str, ...] = ()  # Arguments that hold a workspace path, or a list of them.
    recursive: bool = False  # It reaches everything below its paths.
    command: str | None = None  # The argument that holds a command line.
    more_effects: Callable[[Json], frozenset[Effect]] | None = None  # Those that depend on arguments.
    always_asks: bool = False  # No rule can allow it without a person.
    previews: bool = False  # Its owner can show an approver what it would change.
    timeout: float | None = None
    family: str | None = None  # One handler serves the whole family, such as "gear".
    server: str | None = None  # For an MCP tool: its server, and its name there.
    original: str | None = None
    target: Mapping[str, str] = field(default_factory=dict)  # What exactly runs; approvals cover it.

    @cached_property
    def schema(self) -> Json:
        if self.json_schema is not None:
            return self.json_schema
        _, parts = msgspec.json.schema_components([self.arguments])
        own = parts[self.arguments.__name__]
        return {key: own[key] for key in ("type", "properties", "required") if key in own}

    @cached_property
    def exclusive(self) -> bool:
        """Whether its calls keep their place in a reply's order, rather than run beside others."""
        return not self.effects.isdisjoint(_EXCLUSIVE)

    def effects_of(self, arguments: Json) -> frozenset[Effect]:
        return self.effects | self.more_effects(arguments) if self.more_effects else self.effects
