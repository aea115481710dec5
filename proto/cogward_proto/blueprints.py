"""A workspace as a file: exporting one, applying one, and cloning."""

from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.agents import MAX_AGENTS, CreateAgent, Wire
from cogward_proto.budgets import BudgetAmount
from cogward_proto.context import ContextBinding, DocumentText
from cogward_proto.gears import GearGrant, NewGear
from cogward_proto.limits import MAX_YAML, MIB, limit
from cogward_proto.mcp import McpGrant
from cogward_proto.messages import Command, Line, Message, Name, Nothing, Text
from cogward_proto.policies import PolicyFile, PolicyText
from cogward_proto.subjects import Endpoint
from cogward_proto.workspaces import Hidden, Workspace

MAX_ITEMS = limit("Items in one section of a workspace file", 10_000, "items", "refused")
MAX_EXPORTED_GEAR = limit("A gear whose code is exported", 2 * MIB, "characters", "only its grants are")
_SECTION = Meta(max_length=MAX_ITEMS)


class WorkspaceBudgets(Command, frozen=True, kw_only=True, omit_defaults=True):
    run: BudgetAmount | None = None
    day: BudgetAmount | None = None
    month: BudgetAmount | None = None


class WorkspaceFile(Command, frozen=True, kw_only=True, omit_defaults=True):
    """A section that is left out stays as it is. One that is given is the whole of it."""

    name: Name
    description: Line | None = None
    hidden: Hidden | None = None
    orchestrator: Name | None = None  # Which of the agents it is; by default the one named `orchestrator`.
    agents: Annotated[list[CreateAgent], Meta(max_length=MAX_AGENTS)] | None = None
    wires: Annotated[list[Wire], _SECTION] | None = None
    gears: Annotated[list[NewGear], _SECTION] | None = None  # Saved to the catalog, pending.
    gear_grants: Annotated[list[GearGrant], _SECTION] | None = None
    mcp_grants: Annotated[list[McpGrant], _SECTION] | None = None
    instructions: Annotated[dict[str, DocumentText], _SECTION] | None = None  # Saved to the library.
    bindings: Annotated[list[ContextBinding], _SECTION] | None = None
    budgets: WorkspaceBudgets | None = None
    policy: PolicyText | PolicyFile | None = None  # As text it keeps its comments. "" is none.


class ApplyWorkspace(Command, frozen=True, kw_only=True):
    text: Annotated[str, Meta(max_length=MAX_YAML)]
    file: Line = "workspace.yaml"  # What messages call it.
    workspace: Name | None = None  # Instead of the name in the file.
    dry_run: bool = False
    digest: Line | None = None  # Of the plan that was reviewed.


class PlannedChange(Message, frozen=True):
    action: Literal["add", "change", "remove"]
    kind: str
    name: str
    diff: str


class WorkspacePlan(Message, frozen=True, kw_only=True):
    workspace: str
    workspace_id: UUID | None  # Null while it does not exist.
    changes: list[PlannedChange]
    digest: str
    applied: bool


class CloneWorkspace(Command, frozen=True):
    name: Name


EXPORT_WORKSPACE = Endpoint("registry.v1.workspace.export", Nothing, Text, timeout=60)
APPLY_WORKSPACE = Endpoint("registry.v1.workspace.apply", ApplyWorkspace, WorkspacePlan, timeout=110)
CLONE_WORKSPACE = Endpoint("registry.v1.workspace.clone", CloneWorkspace, Workspace, timeout=110)
