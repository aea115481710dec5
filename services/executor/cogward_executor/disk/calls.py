"""Makes a tool's handler from a plain function of the workspace's disk."""

import asyncio
import threading
from collections.abc import Callable
from typing import TypeVar

from cogward_executor.disk.access import Disk, LinkedError
from cogward_node.calls import Call, ToolHandler
from cogward_node.node import Node
from cogward_proto.calls import Place, Preview, Result
from cogward_proto.tools import Json

A = TypeVar("A")
R = TypeVar("R")

_LOCKS = [threading.Lock() for _ in range(64)]


def writing_lock(place: Place) -> threading.Lock:
    """Held from reading a file's version until it is replaced."""
    return _LOCKS[place.workspace.int % len(_LOCKS)]


async def on_thread(node: Node, place: Place, work: Callable[[Disk], R]) -> R:
    def run() -> R:  # The thread outlives a cancelled call, so it owns its descriptors.
        with Disk(node, place) as disk:
            return work(disk)

    return await asyncio.to_thread(run)


def relinked(call: Call, link: LinkedError) -> Json:
    arguments = call.execution.arguments
    return arguments | {name: link.target for name in ("path", "to") if arguments.get(name) == link.path}


def tool_handler(work: Callable[[Call, Disk, A], str]) -> ToolHandler[A, Result | str]:
    async def handler(call: Call, arguments: A) -> Result | str:
        try:
            return await on_thread(call.node, call.execution.place, lambda disk: work(call, disk, arguments))
        except LinkedError as link:
            return Result("", relinked=relinked(call, link))

    return handler


def preview_handler(work: Callable[[Disk, A], Preview]) -> ToolHandler[A, Preview]:
    async def handler(call: Call, arguments: A) -> Preview:
        try:
            return await on_thread(call.node, call.execution.place, lambda disk: work(disk, arguments))
        except LinkedError as link:
            return Preview(relinked=relinked(call, link))

    return handler
