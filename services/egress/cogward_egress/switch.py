"""The admin's off switch. It outlasts a restart, and no request to a service can switch it back."""

from cogward_log.database import Db, Pool
from cogward_log.projections import projects
from cogward_log.records import INSTALL, Record
from cogward_log.transactions import change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.messages import Nothing
from cogward_proto.web import SWITCH_WEB_OFF, WebSwitched


async def switch(pool: Pool, caller: Caller, *, off: bool) -> None:
    async with change(pool, caller, INSTALL) as tx:
        if off != await tx.db.fetchval("select exists (select from egress.switched_off)"):
            await tx.append(WebSwitched(off=off))


@handles(SWITCH_WEB_OFF)
async def switch_web_off(node: Node, caller: Caller, _: Nothing) -> Nothing:
    await switch(node.db, caller, off=True)
    return Nothing()


@projects(WebSwitched)
async def _switched(db: Db, record: Record[WebSwitched]) -> None:
    await db.execute("delete from egress.switched_off")
    if record.event.off:
        await db.execute("insert into egress.switched_off values ($1, $2)", record.at, record.actor)
