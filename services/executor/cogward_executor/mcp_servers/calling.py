"""Calls of MCP tools."""

import asyncio
import posixpath
from collections.abc import Callable, Collection
from contextlib import nullcontext
from typing import Any

from cogward_boundaries.mcp_tools import names_a_path, path_arguments
from cogward_boundaries.paths import normalize
from cogward_executor.disk.access import Disk
from cogward_executor.disk.calls import on_thread
from cogward_executor.mcp_servers.pool import Sessions
from cogward_executor.undo.recording import recording
from cogward_node.calls import Call, runs_family
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.calls import Result
from cogward_proto.errors import RefusedError
from cogward_proto.mcp import PROBE_MCP, McpProbed, ProbeMcpServer
from cogward_proto.messages import digest_of
from cogward_proto.tools import Json
from cogward_settings.mcp import McpServerSettings, expanded


async def _list_tools(node: Node, asked: ProbeMcpServer) -> None:
    async with node.part(Sessions).use(asked.server, asked.place, at_once=True) as session:
        await session.tools(afresh=True)


@handles(PROBE_MCP)
async def probe(node: Node, _: Caller, asked: ProbeMcpServer) -> McpProbed:
    """A server that is slow to start does not hold up a stop."""
    listing, stop = asyncio.create_task(_list_tools(node, asked)), asyncio.create_task(node.stopping.wait())
    try:
        await asyncio.wait([listing, stop], return_when=asyncio.FIRST_COMPLETED)
        if listed := listing.done():
            listing.result()
        return McpProbed(listed)
    finally:
        listing.cancel()
        stop.cancel()


def _each(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_each(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _with_paths(arguments: Json, names: Collection[str], change: Callable[[str], str]) -> Json:
    return {name: _each(value, change) if name in names else value for name, value in arguments.items()}


def _check_inner_paths(disk: Disk, value: Any, is_path: Callable[[str], bool]) -> None:
    """Rules see only a tool's own path arguments. Those inside objects are still kept in bounds."""
    pairs = value.items() if isinstance(value, dict) else (("", item) for item in value)
    for name, inner in pairs:
        if is_path(name):
            _each(inner, disk.resolve)
        if isinstance(inner, dict | list):
            _check_inner_paths(disk, inner, is_path)


def _resolved(disk: Disk, server: McpServerSettings, arguments: Json, names: Collection[str]) -> Json:
    _check_inner_paths(disk, arguments, names_a_path if server.paths is None else server.paths.__contains__)
    return _with_paths(arguments, names, disk.resolve)


@runs_family("mcp")
async def call_tool(call: Call, arguments: Json) -> Result:
    node, place, target = call.node, call.execution.place, call.execution.target
    name = target["server"]
    try:
        async with node.part(Sessions).use(name, place) as session:
            server, tool = node.settings.mcp.named[name], (await session.tools()).get(target["tool"])
            if tool is None or digest_of(tool) != target["definition"]:
                what = f"the MCP server {name} has changed or removed this tool"
                raise RefusedError("conflict", f"{what}; an admin must accept that with `cogward mcp review`")
            paths = path_arguments(tool, server.paths)
            resolved = await on_thread(node, place, lambda disk: _resolved(disk, server, arguments, paths))
            if resolved != arguments:
                return Result("", relinked=resolved)
            if server.command and (cwd := normalize(expanded(server.cwd), place)) != ".":
                arguments = _with_paths(
                    arguments, paths, lambda path: posixpath.relpath(f"/{path}", f"/{cwd}")
                )
            seconds = server.timeout or node.settings.runs.tool_timeout
            async with recording(call) if server.command else nullcontext(), asyncio.timeout(seconds):
                return await session.call(tool.name, arguments)
    except TimeoutError:
        return Result(f"the MCP server {name} did not answer in {seconds:g} s, and was stopped", "timeout")
