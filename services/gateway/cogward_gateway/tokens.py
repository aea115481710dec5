"""API tokens: scoped, expiring, and never wider than what made them."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

import msgspec

from cogward_gateway import credentials
from cogward_gateway.permissions import enter
from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction, change
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.credentials import (
    MAX_OIDC_TOKEN_DAYS,
    MAX_TOKENS,
    ApiToken,
    CreateToken,
    IssuedToken,
    TokenCreated,
    TokenRevoked,
)
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Page, new_id
from cogward_proto.runs import CANCEL_RUN, RunRef
from cogward_proto.workspaces import Access
from cogward_views.paging import Filters, page_of_rows

_SELECT = """select t.id, t.name, t.user_id, t.scope, t.created_at, t.expires_at, t.workspaces as workspace_ids,
    (select name from gateway.users where id = t.user_id) as user,
    case when t.workspaces is not null then
        array(select name from registry.workspaces where id = any(t.workspaces) order by name) end as workspaces
    from gateway.tokens t"""
_FAMILY = """with recursive family as (
        select * from gateway.tokens where id = $1
        union all select t.* from gateway.tokens t join family f on t.user_id = f.user_id and t.parent = f.id)
    select id, name from family"""
_RUNS = """select l.run from runner.leases l join log.events e on e.id = l.turn
    where e.actor = $1 and (e.data->>'token')::uuid = any($2)"""


async def tokens(db: Db, user: UUID | None, cursor: UUID | None, limit: int) -> Page[ApiToken]:
    where = Filters(limit).add("t.user_id = {}", user).add("t.id < {}", cursor)
    rows = await db.fetch(f"{_SELECT} where {where} order by t.id desc limit $1", *where.args)
    return page_of_rows(ApiToken, rows, "id", limit)


async def _expiry(tx: Transaction, days: float) -> datetime:
    """A token that another token makes ends no later than that one."""
    wanted = datetime.now(UTC) + timedelta(days=days)
    if tx.caller.token is None:
        return wanted
    if ends := await tx.db.fetchval("select expires_at from gateway.tokens where id = $1", tx.caller.token):
        return min(wanted, ends)
    raise RefusedError("unauthenticated", "this token has been revoked")


async def create(tx: Transaction, user: UUID, command: CreateToken) -> IssuedToken:
    """Call it in a change of the user's own scope, which a revocation of the parent also takes."""
    query = "select count(*) from gateway.tokens where user_id = $1 and expires_at > now()"
    if await tx.db.fetchval(query, user) >= MAX_TOKENS:
        raise RefusedError("conflict", f"a user holds at most {MAX_TOKENS} tokens; revoke one first")
    external = await tx.db.fetchval("select external from gateway.users where id = $1", user)
    if external and command.days > MAX_OIDC_TOKEN_DAYS:  # The provider does not tell us when they leave.
        raise RefusedError(
            "invalid", f"an OIDC user's token lasts at most {MAX_OIDC_TOKEN_DAYS} days; ask for fewer"
        )
    holder = Caller(user=user)
    named = {
        (await enter(tx.db, holder, Access.VIEW, "workspace", key)).here for key in command.workspaces or ()
    }
    created = TokenCreated(
        token=new_id(),
        user=user,
        name=command.name,
        scope=command.scope,
        expires_at=await _expiry(tx, command.days),
        workspaces=sorted(named) or None,
        parent=tx.caller.token,
    )
    await tx.append(created)
    secret = await credentials.issue(tx.db, created.token, "token", created.expires_at)
    (row,) = await tx.db.fetch(f"{_SELECT} where t.id = $1", created.token)
    return msgspec.convert(dict(row) | {"token": secret}, IssuedToken)


async def revoke(node: Node, caller: Caller, token: UUID) -> None:
    """Also the tokens that it made. The runs that they started have ended when this returns."""
    user = await node.db.fetchval("select user_id from gateway.tokens where id = $1", token)
    if user is None or (user != caller.user and not caller.is_admin):
        raise RefusedError("not_found", "there is no such token; see `cogward tokens list`")
    async with change(node.db, caller, user) as tx:
        family: dict[UUID, str] = {row["id"]: row["name"] for row in await tx.db.fetch(_FAMILY, token)}
        for id_, name in family.items():
            await tx.append(TokenRevoked(token=id_, user=user, name=name))
        await tx.db.execute("delete from gateway_private.credentials where reader = any($1)", list(family))
    for (run,) in await node.db.fetch(_RUNS, user, list(family)):
        await node.bus.ask(CANCEL_RUN, caller, RunRef(run))


@projects(TokenCreated)
async def _created(db: Db, record: Record[TokenCreated]) -> None:
    event = record.event
    await db.execute(
        "insert into gateway.tokens values ($1, $2, $3, $4, $5, $6, $7, $8)",
        event.token, event.user, event.name, event.scope, event.workspaces, event.parent, record.at, event.expires_at,
    )  # fmt: skip


@projects(TokenRevoked)
async def _revoked(db: Db, record: Record[TokenRevoked]) -> None:
    await db.execute("delete from gateway.tokens where id = $1", record.event.token)
