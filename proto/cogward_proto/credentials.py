"""How people and programs sign in. No event holds a password, a token or a hash of either."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.limits import MIB, limit
from cogward_proto.messages import Command, Event, Line, Message, Name
from cogward_proto.people import MAX_PASSWORD, Password

MAX_TOKENS = limit("Unexpired API tokens of one user", 1000, "tokens", "409")
MAX_TOKEN_DAYS = limit("Life of an API token", 3650, "days", "400")
MAX_OIDC_TOKEN_DAYS = limit("Life of an OIDC user's API token", 90, "days", "400")
MAX_OIDC_REPLY = limit("A reply of the OIDC provider", MIB, "bytes", "the sign-in fails")
MAX_TOKEN_WORKSPACES = limit("Workspaces that one API token names", 1000, "workspaces", "400")
MAX_GUESSES_HERE = limit("Wrong passwords for a name from one address in 15 minutes", 10, "tries", "429")
MAX_GUESSES = limit("Wrong passwords for a name from all addresses in 15 minutes", 100, "tries", "429")
MAX_HASHING = limit("Passwords waiting to be checked in one gateway", 64, "passwords", "429")

Scope = Literal["view", "work", "full"]  # Each includes those before it.
SessionMethod = Literal["password", "oidc", "link"]
Guess = Annotated[str, Meta(max_length=MAX_PASSWORD)]


class SignIn(Command, frozen=True, kw_only=True):
    """Either the code of a one-time link, or a name and a password."""

    code: Guess | None = None
    name: Line | None = None
    password: Guess | None = None


class SignInMethods(Message, frozen=True, kw_only=True):
    password: bool  # Whether anyone has a password.
    oidc: str | None  # The provider's name, for its button.


class SignInLink(Message, frozen=True):
    url: str
    expires_at: datetime


class NewPassword(Command, frozen=True, kw_only=True):
    password: Password
    current: Guess | None = None


class ApiToken(Message, frozen=True, kw_only=True):
    id: UUID
    name: str
    user_id: UUID
    user: str
    scope: Scope
    workspace_ids: list[UUID] | None  # Null for all that its user may reach.
    workspaces: list[str] | None
    created_at: datetime
    expires_at: datetime


class IssuedToken(ApiToken, frozen=True, kw_only=True):
    token: str  # Shown this once.


class CreateToken(Command, frozen=True, kw_only=True):
    name: Name
    scope: Scope = "work"
    workspaces: Annotated[list[Line], Meta(min_length=1, max_length=MAX_TOKEN_WORKSPACES)] | None = None
    days: Annotated[float, Meta(gt=0, le=MAX_TOKEN_DAYS)] = 90


class TokenCreated(Event, frozen=True, kw_only=True, tag="token.created.v1"):
    token: UUID
    user: UUID
    name: str
    scope: Scope
    expires_at: datetime
    workspaces: list[UUID] | None = None
    parent: UUID | None = None  # The token that made this one, which ends with it.


class TokenRevoked(Event, frozen=True, kw_only=True, tag="token.revoked.v1"):
    token: UUID
    user: UUID
    name: str


class AdminTokenSet(Event, frozen=True, kw_only=True, tag="admin_token.set.v1"):
    pass


class PasswordSet(Event, frozen=True, kw_only=True, tag="password.set.v1"):
    user: UUID


class PasswordRefused(Event, frozen=True, kw_only=True, tag="password.refused.v1"):
    user: UUID


class LinkIssued(Event, frozen=True, kw_only=True, tag="link.issued.v1"):
    user: UUID


class SignedIn(Event, frozen=True, kw_only=True, tag="session.started.v1"):
    user: UUID
    method: SessionMethod


class SignedOut(Event, frozen=True, kw_only=True, tag="session.ended.v1"):
    user: UUID
    everywhere: bool = False


class AdminRecovered(Event, frozen=True, kw_only=True, tag="admin.recovered.v1"):
    user: UUID
