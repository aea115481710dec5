"""Sums each day's spend once it has closed."""

from cogward_node.handlers import every
from cogward_node.node import Node


@every(60)
async def sum_closed_days(node: Node) -> None:
    while await node.db.fetchval("select runner.sum_spend()"):
        pass
