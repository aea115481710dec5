"""Counts spend behind the sealed log."""

from cogward_node.handlers import every
from cogward_node.node import Node


@every(1)
async def count_spend(node: Node) -> None:
    while await node.db.fetchval("select runner.count_spend((select max(last_event) from log.seals))"):
        pass
