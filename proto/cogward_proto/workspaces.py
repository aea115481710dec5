"""Workspaces."""

from datetime import datetime
from enum import IntEnum
from typing import Annotated
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from cogward_proto.calls import Place
from cogward_proto.limits import limit
from cogward_proto.messages import Command, Event, Line, Message, Name, Nothing
from cogward_proto.subjects import Endpoint

DEFAULT_HIDDEN = (
    ".env", ".env.*", "*.env", ".envrc", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.ppk",
    "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", ".ssh", ".gnupg", ".aws", ".azure", ".kube",
    ".docker", ".config/gcloud", ".config/gh", ".netrc", ".npmrc", ".pypirc", ".pgpass",
    ".git-credentials", ".vault-token", ".cogward",
)  # fmt: skip
MAX_ROOT = limit("The path of an attached folder", 4096, "characters", "400")
MAX_HIDDEN = limit("Hidden-path patterns in a workspace", 500, "patterns", "400")

Hidden = Annotated[list[Line], Meta(max_length=MAX_HIDDEN)]
Root = Annotated[str, Meta(pattern=r"^/[^\x00]*$", max_length=MAX_ROOT)]


class Access(IntEnum):
    NONE = 0
    VIEW = 1
    WORK = 2
    OWN = 3  # The owner, and every admin.


class Workspace(Message, frozen=True, kw_only=True):
    id: UUID
    name: str
    description: str
    owner_id: UUID
    root: str | None  # An existing folder; null where Cogward keeps the files.
    hidden: list[str]
    shard: int
    created_at: datetime
    access: Access = Access.NONE  # The reader's.

    @property
    def place(self) -> Place:
        return Place(workspace=self.id, root=self.root, hidden=self.hidden)


class CreateWorkspace(Command, frozen=True, kw_only=True):
    name: Name
    model: Line  # The orchestrator's.
    description: Line = ""
    root: Root | None = None
    hidden: Hidden | None = None


class UpdateWorkspace(Command, frozen=True, kw_only=True):
    name: Name | UnsetType = UNSET
    description: Line | UnsetType = UNSET
    root: Root | UnsetType | None = UNSET
    hidden: Hidden | UnsetType = UNSET


class WorkspaceSaved(Event, frozen=True, kw_only=True, tag="workspace.saved.v1"):
    name: str
    description: str
    owner: UUID
    root: str | None
    hidden: list[str]
    shard: int


class WorkspaceDeleted(Event, frozen=True, kw_only=True, tag="workspace.deleted.v1"):
    name: str


class ConfigApplied(Event, frozen=True, kw_only=True, tag="config.applied.v1"):
    digest: str  # Of the settings that shape the workspace `default`.


CREATE_WORKSPACE = Endpoint("registry.v1.workspace.create", CreateWorkspace, Workspace)
UPDATE_WORKSPACE = Endpoint("registry.v1.workspace.update", UpdateWorkspace, Workspace)
DELETE_WORKSPACE = Endpoint("registry.v1.workspace.delete", Nothing, Nothing)
