"""A runner is not given the admin token, but must redact it from what tools read. It gets a print of it."""

import asyncio

from cogward_boundaries.redaction import Print, recognise
from cogward_node.handlers import every, on_start
from cogward_node.node import Node

_PRINT = "select start, length, salt, digest from gateway_private.admin_token_print"


@on_start(-10)
async def learn_admin_token(node: Node) -> None:
    await _learned(node)


async def _learned(node: Node) -> bool:
    if row := await node.db.fetchrow(_PRINT):
        recognise(Print(*row))
    return row is not None


@every(1)
async def follow_admin_token(node: Node) -> None:
    while not await _learned(node):  # noqa: ASYNC110  The install's first gateway is about to start.
        await asyncio.sleep(0.02)
