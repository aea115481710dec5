"""Tells executors which workspaces were deleted, so that one that was down catches up."""

from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.files import LIST_DELETIONS, Deletions, KnownDeletions


@handles(LIST_DELETIONS)
async def list_deletions(node: Node, _: Caller, known: KnownDeletions) -> Deletions:
    query = """select case when count(*) > $1 then array_agg(workspace) end
        from log.events where type = 'workspace.deleted.v1'"""
    return Deletions(await node.db.fetchval(query, known.count) or [])
