"""Ending a run from outside. Any runner can, whoever holds the lease: it takes the stream's lock."""

from uuid import UUID

from cogward_log.transactions import transaction
from cogward_node.handlers import every, handles
from cogward_node.node import Node
from cogward_proto.callers import SYSTEM, Caller
from cogward_proto.messages import Nothing
from cogward_proto.runs import CANCEL_RUN, LIVE, RUN_MOVED, RUN_SETTLED, Live, RunRef
from cogward_proto.workspaces import Access
from cogward_runner.crew import Crew
from cogward_runner.dispatch import Owners
from cogward_views.endings import cancel_in


async def cancel(node: Node, by: UUID | None, run: UUID, why: str | None = None) -> None:
    async with transaction(node.db, SYSTEM) as tx:
        tree = await cancel_in(tx.db, run, by, why)
    if tree is None:
        return
    owners = node.part(Owners)
    for call in tree.started():
        if call.started and call.started.start:
            owners.release(call.started.start, call.key)
    await owners.send_releases()
    await node.bus.tell(RUN_MOVED, "run", RunRef(run))
    await node.bus.tell(RUN_SETTLED, "run", RunRef(run))
    await node.bus.tell(LIVE, f"{tree.workspace}.{run}", Live(run))
    node.spawn(node.part(Crew).claim_next_in(tree.queued.thread))


@handles(CANCEL_RUN)
async def cancel_run(node: Node, caller: Caller, command: RunRef) -> Nothing:
    await cancel(node, caller.user, command.run)
    return Nothing()


class _Swept:
    def __init__(self, _: Node) -> None:
        self.revisions = 0


@every(1)
async def end_runs_without_access(node: Node) -> None:
    """Policy already denies their calls. This ends those that wait, for a model or for a person."""
    swept = node.part(_Swept)
    revisions = await node.db.fetchval("select sum(revision) from log.revisions")
    if revisions == swept.revisions:
        return
    query = """select unnest(runs) from (
            select coalesce(e.data->>'token', e.data->>'user')::uuid as reader, l.workspace, array_agg(l.run) as runs
            from runner.leases l join log.events e on e.id = l.turn group by 1, 2 offset 0) unfinished
        where registry.access(reader, workspace) < $1"""
    for (run,) in await node.db.fetch(query, Access.WORK):
        await cancel(node, None, run, "the person who started this run may no longer work in its workspace")
    swept.revisions = revisions
