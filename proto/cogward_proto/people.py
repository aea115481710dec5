"""People, and how they sign in."""

from datetime import datetime
from uuid import UUID

from cogward_proto.callers import Role
from cogward_proto.messages import Command, Event, Message


class User(Message, frozen=True, kw_only=True):
    id: UUID
    name: str
    role: Role
    created_at: datetime


class SignIn(Command, frozen=True):
    code: str


class SignInLink(Message, frozen=True):
    url: str
    expires_at: datetime


class UserSaved(Event, frozen=True, kw_only=True, tag="user.saved.v1"):
    user: UUID
    name: str
    role: Role
