"""Tells the executor, which reads no database, whether a person may keep a terminal."""

from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError
from cogward_proto.terminals import CHECK_TERMINAL, TerminalScope
from cogward_proto.workspaces import Access
from cogward_views import workspaces


@handles(CHECK_TERMINAL)
async def check_terminal(node: Node, caller: Caller, scope: TerminalScope) -> Place:
    workspace = await workspaces.workspace(node.db, caller.here, caller.reader)
    demoted = scope.scratch and await workspaces.role(node.db, caller.here, caller.person) != "admin"
    if workspace.access < Access.WORK or demoted:
        raise RefusedError("forbidden", "you may no longer have this terminal")
    if scope.uncovered and workspace.access < Access.OWN:
        raise RefusedError("forbidden", scope.uncovered)
    return workspace.place
