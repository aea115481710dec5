"""Agents, the wires between them, and the tools that act on both."""

from typing import Annotated
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from cogward_proto.limits import limit
from cogward_proto.messages import Command, Event, Line, Message, Name, Named, Nothing, Prose, Text
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import CHANGING, CHANGING_SETUP, READING, Effect, Tool

MAX_TOOL_GLOBS = limit("Globs that choose an agent's tools", 500, "globs", "400")
MAX_AGENTS = limit("Agents in a workspace", 1000, "agents", "409")
MAX_DEPTH = limit("Depth of delegation", 4, "levels", "the call is denied")

ORCHESTRATOR = "orchestrator"
ToolGlobs = Annotated[list[Line], Meta(max_length=MAX_TOOL_GLOBS)]


class Sampling(Command, frozen=True, kw_only=True, omit_defaults=True):
    """Only what is set is sent."""

    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    top_k: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    max_tokens: Annotated[int, Meta(ge=1, le=10_000_000)] | None = None
    seed: Annotated[int, Meta(ge=0, le=2**31 - 1)] | None = None


class Agent(Message, frozen=True, kw_only=True):
    id: UUID
    name: str
    slug: str  # Its name when it was made.
    orchestrator: bool
    role: str
    model: str
    sampling: Sampling
    tools: list[str] | None  # Globs that trim its tool set; null keeps all that it may use.


class AgentTool(Message, frozen=True):
    name: str
    description: str
    effects: list[Effect]
    server: str | None
    offered: bool


class CreateAgent(Command, frozen=True, kw_only=True):
    name: Name
    role: Prose
    model: Line | None = None  # The orchestrator's, unless named.
    sampling: Sampling = Sampling()
    tools: ToolGlobs | None = None


class AgentChanges(Command, frozen=True, kw_only=True):
    name: Name | UnsetType = UNSET
    role: Prose | UnsetType = UNSET
    model: Line | UnsetType = UNSET
    sampling: Sampling | UnsetType = UNSET
    tools: ToolGlobs | UnsetType | None = UNSET


class UpdateAgent(Command, frozen=True):
    agent: Line
    changes: AgentChanges


class Wire(Command, frozen=True):
    """`source` may delegate to `target`."""

    source: Line
    target: Line


class AgentSaved(Event, frozen=True, kw_only=True, tag="agent.saved.v1"):
    agent: UUID
    name: str
    orchestrator: bool
    model: str
    sampling: Sampling
    tools: list[str] | None
    content: Text | None = None  # The role.


class AgentDeleted(Event, frozen=True, kw_only=True, tag="agent.deleted.v1"):
    agent: UUID
    name: str


class WireDrawn(Event, frozen=True, kw_only=True, tag="wire.drawn.v1"):
    source: UUID
    target: UUID


class WireCut(Event, frozen=True, kw_only=True, tag="wire.cut.v1"):
    source: UUID
    target: UUID


CREATE_AGENT = Endpoint("registry.v1.agent.create", CreateAgent, Agent)
UPDATE_AGENT = Endpoint("registry.v1.agent.update", UpdateAgent, Agent)
DELETE_AGENT = Endpoint("registry.v1.agent.delete", Named, Nothing)
DRAW_WIRE = Endpoint("registry.v1.wire.draw", Wire, Wire, repeatable=True)
CUT_WIRE = Endpoint("registry.v1.wire.cut", Wire, Nothing, repeatable=True)


class NoArguments(Message, frozen=True):
    pass


class Delegation(Command, frozen=True):
    agent: str
    task: Annotated[str, Meta(min_length=1)]


class NewWorker(Command, frozen=True):
    name: str
    role: str
    model: str = ""


class WorkerChanges(Command, frozen=True):
    name: str
    role: str = ""
    model: str = ""


class NewWire(Command, frozen=True):
    source: str
    target: str


DELEGATE = Tool(
    name="delegate",
    description="Hand a task to another agent and get its answer. It sees only the task.",
    owner="runner",
    effects=frozenset({Effect.DELEGATES}),
    arguments=Delegation,
    audience="granted",
)
MODELS_LIST = Tool(
    name="models_list",
    description="List the models that agents can use.",
    owner="registry",
    effects=READING,
    arguments=NoArguments,
    audience="orchestrator",
)
AGENT_LIST = Tool(
    name="agent_list",
    description="List this workspace's agents and wires.",
    owner="registry",
    effects=READING,
    arguments=NoArguments,
    audience="orchestrator",
)
AGENT_CREATE = Tool(
    name="agent_create",
    description="Create a worker agent with a role text. Wire it before delegating to it.",
    owner="registry",
    effects=CHANGING,
    arguments=NewWorker,
    audience="orchestrator",
)
AGENT_UPDATE = Tool(
    name="agent_update",
    description="Change an agent's role or model.",
    owner="registry",
    effects=CHANGING_SETUP,
    arguments=WorkerChanges,
    audience="orchestrator",
)
WIRE_CREATE = Tool(
    name="wire_create",
    description="Let the agent `source` delegate to the agent `target`.",
    owner="registry",
    effects=CHANGING_SETUP,
    arguments=NewWire,
    audience="orchestrator",
)
