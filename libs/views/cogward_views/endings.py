"""Ending a run tree from outside, whoever holds its lease."""

from uuid import UUID

from cogward_log.commits import drafts, lock_run
from cogward_log.database import Db
from cogward_log.records import read_stream
from cogward_proto.callers import Caller
from cogward_views.trees import Tree, fold


async def _tree(db: Db, run: UUID, workspace: UUID) -> Tree:
    return fold(run, workspace, [record.event for record in await read_stream(db, run)])


async def cancel_in(db: Db, run: UUID, by: UUID | None, why: str | None) -> Tree | None:
    """In the caller's transaction. Returns the tree as it stood before; None if it had ended already."""
    locked = await lock_run(db, run)
    if locked.head is None:
        return None
    tree = await _tree(db, run, locked.head.workspace)
    await locked.append(tree.finishing("cancelled", why), Caller(user=by, workspace=tree.workspace))
    return tree


async def cancel_all_unshared(db: Db, why: str) -> int:
    """For a database that nobody else can see yet. It locks no stream: Postgres has room for only some thousands."""
    unfinished = await db.fetch("select run, workspace from runner.leases order by turn")
    for run, workspace in unfinished:
        events = (await _tree(db, run, workspace)).finishing("cancelled", why)
        new = drafts(events, run, Caller(workspace=workspace))
        await db.execute("select runner.project(log.append($1))", new.rows)
    return len(unfinished)
