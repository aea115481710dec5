"""Who may use a route. Every route has exactly one of these as its guard, or the gateway does not start."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

import asyncpg
import msgspec

from cogward_gateway.credentials import presented
from cogward_gateway.requests import Connection, node_of
from cogward_log.database import Db
from cogward_proto.callers import Caller, Role
from cogward_proto.errors import RefusedError
from cogward_proto.workspaces import Access
from cogward_views.workspaces import as_id

# A path parameter with one of these names says which workspace a route is about.
_WORKSPACE_OF = {
    "workspace": "select id from registry.workspaces where name = $2",
    "run": "select workspace from runner.runs where id = $2",
    "thread": "select workspace from runner.threads where id = $2",
    "approval": "select workspace from policy.approvals where id = $2",
    "entry": "select workspace from log.events where id = $2::numeric::bigint",
}
_NOWHERE = "select $2::uuid", None
_BEARER = """
    select r.id, r.user_id, r.role, r.scope, r.workspaces is not null as confined, c.kind, w.id as workspace,
        case when w.id is null then 0 else registry.access(r.id, w.id) end as access
    from gateway_private.credentials c, lateral (select * from gateway.readers where id = c.reader offset 0) r,
        (select ({}) offset 0) w(id)
    where c.hash = $1 and c.kind <> 'code' and c.expires_at > now()
"""


def _lookup(noun: str, key: object) -> tuple[str, object]:
    """The query for the workspace of a thing, and its `$2`."""
    if noun == "workspace" and (id_ := as_id(str(key))):
        return "select $2::uuid", id_
    impossible = "\x00" in key if isinstance(key, str) else isinstance(key, int) and abs(key) > 2**62
    return _NOWHERE if impossible else (_WORKSPACE_OF[noun], key)


def _check_access(caller: Caller, access: int, needed: Access, noun: str) -> None:
    if access == Access.NONE:
        raise RefusedError("not_found", f"there is no such {noun}")
    if access < needed:
        who = "its owner or an admin" if needed == Access.OWN else "someone who may work in it"
        how = ", with a token of that scope," if caller.token else ""
        raise RefusedError("forbidden", f"only {who}{how} can do this in this workspace")


async def enter(db: Db, caller: Caller, needed: Access, noun: str, key: object) -> Caller:
    """The caller inside the workspace of a thing. To outsiders, it does not exist."""
    lookup, key = _lookup(noun, key)
    query = f"select id, registry.access($1, id) from (select ({lookup}) offset 0) found(id)"
    ((workspace, access),) = await db.fetch(query, caller.reader, key)
    _check_access(caller, access, needed, noun)
    return msgspec.structs.replace(caller, workspace=workspace)


def check_in_person(caller: Caller) -> None:
    """Whatever leads to a session is out of an API token's reach, or a token could outlive itself."""
    if caller.token:
        raise RefusedError("forbidden", "an API token cannot do this; sign in, as with `cogward login`")


@dataclass(frozen=True)
class Permission:
    name: str
    roles: tuple[Role, ...] = ("admin", "team-lead", "member")
    access: Access = Access.NONE
    # Which API tokens get in. "any" is for routes that keep to `caller.reader`. "whole" is a token of scope
    # `full` that names no workspaces; "reading" also lets narrower scopes read.
    tokens: Literal["any", "reading", "whole", "none"] = "any"

    def __copy__(self) -> "Permission":
        """Litestar copies a guard for each request."""
        return self

    async def __call__(self, connection: Connection, _: object) -> None:
        if self == public:
            return
        noun = next(name for name in _WORKSPACE_OF if name in connection.path_params) if self.access else None
        lookup, key = _lookup(noun, connection.path_params[noun]) if noun else _NOWHERE
        row = await node_of(connection).db.fetchrow(_BEARER.format(lookup), presented(connection), key)
        if row is None:
            raise RefusedError("unauthenticated", "sign in, or send a valid token as `Authorization: Bearer`")
        token: UUID | None = row["id"] if row["kind"] == "token" else None
        caller = Caller(
            user=row["user_id"], role=row["role"], method=row["kind"], token=token, workspace=row["workspace"]
        )
        if noun:
            _check_access(caller, row["access"], self.access, noun)
        if token:
            self._check_token(caller, row, connection, noun)
        if caller.role not in self.roles:
            how = ", and a token of scope `full`" if token else ""
            raise RefusedError("forbidden", f"this needs the role {' or '.join(self.roles)}{how}")
        connection.scope["state"]["caller"] = caller

    def _check_token(
        self, caller: Caller, row: asyncpg.Record, connection: Connection, noun: str | None
    ) -> None:
        if self.tokens == "none":
            check_in_person(caller)
        if self.tokens != "any" and row["confined"]:
            raise RefusedError("forbidden", "this token works only inside the workspaces that it names")
        writes = connection.scope.get("method", "GET") not in ("GET", "HEAD")
        # A program that may start runs must not also approve what they ask for.
        needs_full = self.tokens == "whole" or (writes and (self.tokens == "reading" or noun == "approval"))
        if (needs_full and row["scope"] != "full") or (writes and row["scope"] == "view"):
            raise RefusedError("forbidden", f"a token of scope `{row['scope']}` cannot do this")


public = Permission("public")
within_reach = Permission("within_reach")  # The route finds its workspaces by `caller.reader` or `enter`.
signed_in = Permission("signed_in", tokens="reading")
in_person = Permission("in_person", tokens="none")
lead_or_admin = Permission("lead_or_admin", ("admin", "team-lead"), tokens="whole")
admin_only = Permission("admin_only", ("admin",), tokens="whole")
may_view = Permission("may_view", access=Access.VIEW)
may_copy = Permission("may_copy", access=Access.VIEW, tokens="whole")
may_work = Permission("may_work", access=Access.WORK)
may_own = Permission("may_own", access=Access.OWN)
