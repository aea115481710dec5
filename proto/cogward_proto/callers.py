"""Who a command is for."""

from typing import Literal
from uuid import UUID

from cogward_proto.errors import RefusedError
from cogward_proto.messages import Message

Role = Literal["admin", "team-lead", "member"]

FIRST_ADMIN = UUID(int=1)


class Caller(Message, frozen=True, kw_only=True, omit_defaults=True):
    """Set by the gateway from a sign-in, or by the runner from a call's record; never from arguments."""

    user: UUID | None = None
    role: Role = "member"
    method: str = ""  # How the person signed in.
    token: UUID | None = None  # The API token in use.
    workspace: UUID | None = None
    agent: UUID | None = None
    run: UUID | None = None
    call: UUID | None = None

    @property
    def here(self) -> UUID:
        if self.workspace is None:
            raise RefusedError("invalid", "this command needs a workspace")
        return self.workspace

    @property
    def person(self) -> UUID:
        if self.user is None:
            raise RefusedError("unauthenticated", "this command needs a signed-in person")
        return self.user

    @property
    def reader(self) -> UUID:
        """For `registry.reach`, which cuts a person's access down to their token's scope."""
        return self.token or self.person

    @property
    def is_admin(self) -> bool:
        """An agent never has an admin's powers, whoever started its run."""
        return self.role == "admin" and self.agent is None


SYSTEM = Caller(role="admin", method="system")
