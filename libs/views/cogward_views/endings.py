"""Ending a run tree from outside, whoever holds its lease."""

from uuid import UUID

from cogward_log.commits import lock_run
from cogward_log.database import Db
from cogward_log.records import read_stream
from cogward_proto.callers import Caller
from cogward_views.trees import Tree, fold


async def cancel_in(db: Db, run: UUID, by: UUID | None, why: str | None) -> Tree | None:
    """In the caller's transaction. Returns the tree as it stood before; None if it had ended already."""
    locked = await lock_run(db, run)
    if locked.head is None:
        return None
    tree = fold(run, locked.head.workspace, [record.event for record in await read_stream(db, run)])
    await locked.append(tree.finishing("cancelled", why), Caller(user=by, workspace=tree.workspace))
    return tree
