"""WebSockets that last only as long as their permission does."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine
from contextlib import aclosing, suppress
from typing import Any

import msgspec
from litestar.exceptions import WebSocketDisconnect

from cogward_gateway.problems import problem_of
from cogward_gateway.requests import ApiSocket
from cogward_node.handlers import every
from cogward_node.node import Node
from cogward_telemetry import metrics

_RECHECK = 30  # Tokens also expire, which changes no revision.


class Revisions:
    """Wakes the open sockets when any definition changes, with one query for all of them."""

    def __init__(self, _: Node) -> None:
        self.total = 0
        self.watchers: set[asyncio.Event] = set()


@every(0.5)
async def notice_changes(node: Node) -> None:
    revisions = node.part(Revisions)
    if revisions.watchers:
        total = await node.db.fetchval("select sum(revision) from log.revisions")
        if total != revisions.total:
            revisions.total = total
            for watcher in revisions.watchers:
                watcher.set()


async def _until_refused(socket: ApiSocket) -> None:
    watchers, changed = socket.node.part(Revisions).watchers, asyncio.Event()
    watchers.add(changed)
    metrics.SOCKETS.inc()
    try:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_RECHECK):
                    await changed.wait()
            changed.clear()
            await socket.route_handler.authorize_connection(socket)
    finally:
        watchers.discard(changed)
        metrics.SOCKETS.dec()


async def _end(tasks: list[asyncio.Task[None]]) -> None:
    """One cancel may not do: nats-py swallows it during a flush, as `asyncio.wait_for` can on Python 3.11."""
    ended = asyncio.gather(*tasks, return_exceptions=True)
    while not ended.done():
        for task in tasks:
            task.cancel()
        await asyncio.wait([ended], timeout=1)


async def while_permitted(socket: ApiSocket, *work: Coroutine[Any, Any, None]) -> None:
    """Run an accepted socket's work until one part ends. An error closes it with 4000 plus the HTTP status."""
    tasks = [asyncio.create_task(part) for part in (*work, _until_refused(socket))]
    code, reason = 1000, ""
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        error = done.pop().exception()
        if isinstance(error, WebSocketDisconnect | ConnectionError):
            return
        if isinstance(error, Exception):
            found = problem_of(error)
            code, reason = 4000 + found.status, found.detail.encode()[:120].decode(errors="ignore")
    finally:
        await _end(tasks)
    with suppress(WebSocketDisconnect, OSError, RuntimeError):
        async with asyncio.timeout(1):
            await socket.close(code, reason)


async def send_frames(socket: ApiSocket, frames: AsyncGenerator[msgspec.Struct]) -> None:
    async def send() -> None:
        async with aclosing(frames):
            async for frame in frames:
                await socket.send_text(msgspec.json.encode(frame).decode())

    async def until_closed() -> None:
        while True:
            await socket.receive_data("binary")

    await socket.accept()
    await while_permitted(socket, send(), until_closed())
