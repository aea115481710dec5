"""Who may use a route. Every route has exactly one of these as its guard, or the gateway does not start."""

from dataclasses import dataclass
from uuid import UUID

import msgspec

from cogward_gateway import tokens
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


async def enter(db: Db, caller: Caller, needed: Access, noun: str, key: object) -> Caller:
    """The caller inside the workspace of a thing. To outsiders, it does not exist."""
    lookup = _WORKSPACE_OF[noun]
    if noun == "workspace" and (id_ := as_id(str(key))):
        lookup, key = "select $2::uuid", id_
    impossible = "\x00" in key if isinstance(key, str) else isinstance(key, int) and abs(key) > 2**62
    query = f"select id, registry.access($1, id) from ({lookup}) found(id)"
    row = None if impossible else await db.fetchrow(query, caller.user, key)
    if row is None or row[1] == Access.NONE:
        raise RefusedError("not_found", f"there is no such {noun}")
    if row[1] < needed:
        who = "its owner or an admin" if needed == Access.OWN else "someone who may work in it"
        raise RefusedError("forbidden", f"only {who} can do this in this workspace")
    workspace: UUID = row[0]
    return msgspec.structs.replace(caller, workspace=workspace)


async def _signed_in(connection: Connection) -> Caller:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    token = token.strip() if scheme.lower() == "bearer" else connection.cookies.get(tokens.SESSION_COOKIE, "")
    if token and (caller := await tokens.bearer_of(node_of(connection).db, token)):
        return caller
    raise RefusedError("unauthenticated", "sign in, or send a valid token as `Authorization: Bearer`")


@dataclass(frozen=True)
class Permission:
    name: str
    roles: tuple[Role, ...] = ("admin", "team-lead", "member")
    access: Access = Access.NONE

    async def __call__(self, connection: Connection, _: object) -> None:
        if self == public:
            return
        caller = await _signed_in(connection)
        if self.access:
            noun = next(name for name in _WORKSPACE_OF if name in connection.path_params)
            caller = await enter(
                node_of(connection).db, caller, self.access, noun, connection.path_params[noun]
            )
        if caller.role not in self.roles:
            raise RefusedError("forbidden", f"this needs the role {' or '.join(self.roles)}")
        connection.scope["state"]["caller"] = caller


public = Permission("public")
signed_in = Permission("signed_in")
admin_only = Permission("admin_only", ("admin",))
may_view = Permission("may_view", access=Access.VIEW)
may_work = Permission("may_work", access=Access.WORK)
may_own = Permission("may_own", access=Access.OWN)
