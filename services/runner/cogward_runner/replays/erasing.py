"""A replay is a derived copy. When any text that it could have seen is forgotten, all of its own text goes too."""

from uuid import UUID

from cogward_log.transactions import Transaction
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_runner.cancelling import cancel

# The replayed runs in the workspace $1 that are among the trees $2, replay one, or had one in their history.
_DERIVED = """select run from runner.replayed where workspace = $1 and (run = any($2) or original = any($2)) union
    select p.run from runner.runs o join runner.replayed p on p.original = o.id and p.of_root
    where o.thread = any(array(
            with recursive heirs(thread) as (
                select thread from runner.runs where id = any($2)
                union select f.thread from runner.forks f join heirs h on f.source = h.thread)
            select * from heirs))
        and exists (
            select from runner.lineage(o.thread, (select min(turn) - 1 from runner.runs where id = any($2)), o.turn)
            where run = any($2))"""
_UNFINISHED = f"select run from runner.leases where run in ({_DERIVED}) order by turn desc"
_TEXT = f"""select array(select e.id from log.events e
    where e.stream = any(array({_DERIVED})) and exists (select from log.contents where event = e.id))"""


async def stop(node: Node, caller: Caller, trees: list[UUID]) -> None:
    for (run,) in await node.db.fetch(_UNFINISHED, caller.here, trees):
        await cancel(node, caller.user, run)


async def text_made_from(tx: Transaction, trees: list[UUID]) -> list[int]:
    """After `stop`. A replay that is being admitted waits from here, and then finds that the revision has moved."""
    await tx.hold_runs()
    if await tx.db.fetchval(_UNFINISHED, tx.caller.here, trees):
        raise RefusedError("conflict", "a replay of this has just begun; try again")
    events: list[int] = await tx.db.fetchval(_TEXT, tx.caller.here, trees)
    return events
