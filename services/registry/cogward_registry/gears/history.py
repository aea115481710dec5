"""Which calls ran which gear."""

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import transaction
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.gears import NOTE_GEAR_USE, GearStarted, GearUse
from cogward_proto.messages import Nothing


@handles(NOTE_GEAR_USE)
async def note_use(node: Node, caller: Caller, use: GearUse) -> Nothing:
    assert caller.run
    async with transaction(node.db, caller) as tx:
        await tx.append(
            GearStarted(
                gear=use.gear, digest=use.digest, run=caller.run, agent=caller.agent, dry_run=use.dry_run
            )
        )
    return Nothing()


@projects(GearStarted)
async def _started(db: Db, record: Record[GearStarted]) -> None:
    event = record.event
    await db.execute(
        "insert into registry.gear_runs values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        event.gear, record.id, event.digest, record.workspace, event.run, record.cause, record.actor, event.agent,
        event.dry_run, record.at,
    )  # fmt: skip
