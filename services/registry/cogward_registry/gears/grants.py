"""Which agents have which gears."""

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction, change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.gears import GRANT_GEAR, REVOKE_GEAR, GearGrant, GearGranted, GearRevoked, GrantedGear
from cogward_proto.messages import Nothing
from cogward_views import agents, gears

_THE_GRANT = "from registry.gear_grants where workspace = $1 and gear = $2 and agent is not distinct from $3"


async def set_grant(tx: Transaction, grant: GearGrant, *, granted: bool) -> GrantedGear:
    gear, here = await gears.gear(tx.db, grant.gear), tx.caller.here
    agent = await agents.agent(tx.db, here, grant.agent) if grant.agent else None
    holder = agent.id if agent else None
    if await tx.db.fetchval(f"select exists (select {_THE_GRANT})", here, gear.name, holder) != granted:
        await tx.append((GearGranted if granted else GearRevoked)(gear=gear.name, agent=holder))
    elif not granted:  # Saying "done" could leave someone believing that an agent has lost a gear.
        whom = agent.name if agent else "the whole workspace"
        raise RefusedError("not_found", f"{gear.name} is not granted to {whom} as such; list the grants")
    return GrantedGear(gear.name, agent.name if agent else None, gear.status)


@handles(GRANT_GEAR)
async def grant_gear(node: Node, caller: Caller, grant: GearGrant) -> GrantedGear:
    async with change(node.db, caller) as tx:
        return await set_grant(tx, grant, granted=True)


@handles(REVOKE_GEAR)
async def revoke_gear(node: Node, caller: Caller, grant: GearGrant) -> Nothing:
    async with change(node.db, caller) as tx:
        await set_grant(tx, grant, granted=False)
    return Nothing()


@projects(GearGranted)
async def _granted(db: Db, record: Record[GearGranted]) -> None:
    event = record.event
    await db.execute(
        "insert into registry.gear_grants values ($1, $2, $3)", record.workspace, event.gear, event.agent
    )


@projects(GearRevoked)
async def _revoked(db: Db, record: Record[GearRevoked]) -> None:
    await db.execute(f"delete {_THE_GRANT}", record.workspace, record.event.gear, record.event.agent)
