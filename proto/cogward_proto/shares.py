"""Who owns a workspace, and which teams it is shared with."""

from typing import Literal
from uuid import UUID

from cogward_proto.messages import Command, Event, Line, Message, Nothing
from cogward_proto.people import Team, User
from cogward_proto.subjects import Endpoint

ShareAccess = Literal["view", "work"]


class Share(Message, frozen=True, kw_only=True):
    team_id: UUID
    team: str
    access: ShareAccess


class Sharing(Message, frozen=True, kw_only=True):
    id: UUID
    name: str
    owner_id: UUID
    owner: str | None
    shares: list[Share]


class AccessMap(Message, frozen=True, kw_only=True):
    users: list[User]
    teams: list[Team]
    workspaces: list[Sharing]


class ShareLevel(Command, frozen=True):
    access: ShareAccess = "work"


class NewOwner(Command, frozen=True):
    user: Line


class SetShare(Command, frozen=True):
    team: UUID
    access: ShareAccess | None


class Transfer(Command, frozen=True):
    """The caller's workspace or, with `former`, every workspace of that user."""

    owner: UUID
    former: UUID | None = None


class WorkspaceShared(Event, frozen=True, kw_only=True, tag="workspace.shared.v1"):
    team: UUID
    access: ShareAccess


class WorkspaceUnshared(Event, frozen=True, kw_only=True, tag="workspace.unshared.v1"):
    team: UUID


class WorkspaceTransferred(Event, frozen=True, kw_only=True, tag="workspace.transferred.v1"):
    owner: UUID


SET_SHARE = Endpoint("registry.v1.share.set", SetShare, Nothing, repeatable=True)
TRANSFER = Endpoint("registry.v1.workspace.transfer", Transfer, Nothing, repeatable=True)
