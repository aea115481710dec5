"""Users and teams."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from cogward_proto.callers import Role
from cogward_proto.limits import limit
from cogward_proto.messages import Command, Event, Line, Message, Name

MAX_USER_NAME = limit("A user's name", 254, "characters", "400")
MAX_PASSWORD = limit("A password", 1024, "characters", "400")
MIN_PASSWORD = 10
MAX_TEAMS_AT_ONCE = limit("Teams named when a user is made", 1000, "teams", "400")

UserName = Annotated[str, Meta(pattern=r"^\w[\w.@+'-]*$(?!\n)", max_length=MAX_USER_NAME)]
Password = Annotated[str, Meta(min_length=MIN_PASSWORD, max_length=MAX_PASSWORD)]


class User(Message, frozen=True, kw_only=True):
    id: UUID
    name: str
    role: Role
    disabled: bool
    external: bool  # The OIDC provider signs this user in.
    teams: list[str]
    created_at: datetime


class Me(User, frozen=True, kw_only=True):
    method: str  # How this request was signed in.
    has_password: bool


class CreateUser(Command, frozen=True, kw_only=True):
    name: UserName
    role: Role = "member"
    teams: Annotated[list[Line], Meta(max_length=MAX_TEAMS_AT_ONCE)] = []
    password: Password | None = None


class UserChanges(Command, frozen=True, kw_only=True):
    name: UserName | UnsetType = UNSET
    role: Role | UnsetType = UNSET
    disabled: bool | UnsetType = UNSET


class TeamMember(Message, frozen=True):
    id: UUID
    name: str
    role: Role


class Team(Message, frozen=True, kw_only=True):
    id: UUID
    name: str
    members: list[TeamMember] | None  # Null unless the reader is one of them, or an admin.


class TeamName(Command, frozen=True):
    name: Name


class UserSaved(Event, frozen=True, kw_only=True, tag="user.saved.v1"):
    user: UUID
    name: str
    role: Role
    disabled: bool = False
    external: bool = False


class UserRemoved(Event, frozen=True, kw_only=True, tag="user.removed.v1"):
    user: UUID
    name: str


class TeamSaved(Event, frozen=True, kw_only=True, tag="team.saved.v1"):
    team: UUID
    name: str


class TeamDeleted(Event, frozen=True, kw_only=True, tag="team.deleted.v1"):
    team: UUID
    name: str


class MemberAdded(Event, frozen=True, kw_only=True, tag="member.added.v1"):
    team: UUID
    user: UUID


class MemberRemoved(Event, frozen=True, kw_only=True, tag="member.removed.v1"):
    team: UUID
    user: UUID
