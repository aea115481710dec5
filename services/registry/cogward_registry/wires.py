"""Wires: who may delegate to whom."""

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction, change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.agents import CUT_WIRE, DRAW_WIRE, Wire, WireCut, WireDrawn
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing
from cogward_views import agents


async def set_wire(tx: Transaction, wire: Wire, *, drawn: bool) -> Wire:
    source, target = [await agents.agent(tx.db, tx.caller.here, end) for end in (wire.source, wire.target)]
    if source.id == target.id:
        raise RefusedError("invalid", "an agent cannot be wired to itself")
    query = "select exists (select from registry.wires where source = $1 and target = $2)"
    if await tx.db.fetchval(query, source.id, target.id) != drawn:
        await tx.append((WireDrawn if drawn else WireCut)(source=source.id, target=target.id))
    return Wire(source.name, target.name)


@handles(DRAW_WIRE)
async def draw_wire(node: Node, caller: Caller, wire: Wire) -> Wire:
    async with change(node.db, caller) as tx:
        return await set_wire(tx, wire, drawn=True)


@handles(CUT_WIRE)
async def cut_wire(node: Node, caller: Caller, wire: Wire) -> Nothing:
    async with change(node.db, caller) as tx:
        await set_wire(tx, wire, drawn=False)
    return Nothing()


@projects(WireDrawn)
async def _drawn(db: Db, record: Record[WireDrawn]) -> None:
    wire = record.event
    await db.execute(
        "insert into registry.wires values ($1, $2, $3)", record.workspace, wire.source, wire.target
    )


@projects(WireCut)
async def _cut(db: Db, record: Record[WireCut]) -> None:
    wire = record.event
    await db.execute("delete from registry.wires where source = $1 and target = $2", wire.source, wire.target)
