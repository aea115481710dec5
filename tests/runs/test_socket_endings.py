"""The order of two wake-ups cannot be chosen from outside a process, so the socket here is a stand-in."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

from cogward_gateway.sockets import Revisions, while_permitted
from cogward_node.node import Node
from cogward_settings.settings import Settings


async def closings(node, *work):
    closed = []

    async def close(code, _):
        closed.append(code)

    permits = SimpleNamespace(authorize_connection=lambda _: asyncio.sleep(0))
    async with asyncio.timeout(20):
        await while_permitted(SimpleNamespace(node=node, route_handler=permits, close=close), *work)
    return closed


async def test_a_socket_closes_when_its_work_ends_together_with_a_change_of_definitions():
    node = Node("gateway", Settings(), None, None)
    watchers = node.part(Revisions).watchers

    async def end_after_a_change(turns):
        await asyncio.sleep(0.01)
        next(iter(watchers)).set()
        for _ in range(turns):
            await asyncio.sleep(0)

    async def end_before_a_change():
        await asyncio.sleep(0.01)
        asyncio.get_running_loop().call_soon(next(iter(watchers)).set)

    for turns in range(5):
        assert await closings(node, end_after_a_change(turns)) == [1000]
    assert await closings(node, end_before_a_change()) == [1000]
    assert not watchers


async def test_a_socket_closes_though_a_part_of_its_work_swallows_a_cancel():
    async def as_the_nats_client_does_while_it_flushes():
        with suppress(asyncio.CancelledError):
            await asyncio.Future()
        await asyncio.Future()

    node = Node("gateway", Settings(), None, None)

    assert await closings(node, as_the_nats_client_does_while_it_flushes(), asyncio.sleep(0.01)) == [1000]
