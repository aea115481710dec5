"""A person grants the web to an agent as it is at that moment."""

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction, change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Named, Nothing
from cogward_proto.web import GRANT_WEB, REVOKE_WEB, GrantWeb, WebGrant, WebGranted, WebRevoked
from cogward_views import agents, web


async def give(tx: Transaction, command: GrantWeb) -> WebGrant:
    agent = await agents.agent(tx.db, tx.caller.here, command.agent)
    found = await web.grant(tx.db, tx.caller.here, agent)
    if command.fingerprint not in (None, found.fingerprint):
        raise RefusedError("conflict", f"{agent.name} has changed since you looked at it; review it again")
    if found.state != "granted":
        await tx.append(WebGranted(agent=agent.id, fingerprint=found.fingerprint))
    return await web.grant(tx.db, tx.caller.here, agent)


async def revoke(tx: Transaction, reference: str) -> None:
    agent = await agents.agent(tx.db, tx.caller.here, reference)
    if (await web.grant(tx.db, tx.caller.here, agent)).state != "none":
        await tx.append(WebRevoked(agent=agent.id))


@handles(GRANT_WEB)
async def grant_web(node: Node, caller: Caller, command: GrantWeb) -> WebGrant:
    if not (status := await web.status(node.db, node.settings)).on:
        raise RefusedError("conflict", status.summary)
    async with change(node.db, caller) as tx:
        return await give(tx, command)


@handles(REVOKE_WEB)
async def revoke_web(node: Node, caller: Caller, command: Named) -> Nothing:
    async with change(node.db, caller) as tx:
        await revoke(tx, command.name)
    return Nothing()


@projects(WebGranted)
async def _granted(db: Db, record: Record[WebGranted]) -> None:
    await db.execute(
        """insert into egress.grants values ($1, $2, $3, $4, $5) on conflict (agent)
        do update set event = $2, fingerprint = $3, granted_by = $4, granted_at = $5""",
        record.event.agent, record.id, record.event.fingerprint, record.actor, record.at,
    )  # fmt: skip


@projects(WebRevoked)
async def _revoked(db: Db, record: Record[WebRevoked]) -> None:
    await db.execute("delete from egress.grants where agent = $1", record.event.agent)
