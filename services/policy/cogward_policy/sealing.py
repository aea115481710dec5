"""Keeps the chain close behind the log."""

from cogward_log.sequencer import seal
from cogward_node.handlers import every
from cogward_node.node import Node


@every(0.2)
async def seal_log(node: Node) -> None:
    await seal(node.db)
