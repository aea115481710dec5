"""Deleted workspaces, for the services that erase what they kept for one."""

from collections.abc import Awaitable, Callable
from uuid import UUID

from cogward_node.node import Node

_SEALED = """select id, workspace from log.events where type = 'workspace.deleted.v1'
    and id > $1 and id <= (select max(last_event) from log.seals) order by id"""


class Deletions:
    """A process starts from the first deletion, so clearing one twice must be cheap and harmless."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._after = 0

    async def sweep(self, clear: Callable[[Node, UUID], Awaitable[bool]]) -> None:
        """`clear` returns False to be asked again later."""
        for event, workspace in await self._node.db.fetch(_SEALED, self._after):
            if not await clear(self._node, workspace):
                return
            self._after = event
