"""MCP servers as the registry has recorded them, and the tools that they give to agents."""

import asyncio
import time
from typing import Any
from uuid import UUID

import msgspec

from cogward_boundaries.mcp_tools import alias, path_arguments
from cogward_log.database import Db
from cogward_proto.agents import Agent
from cogward_proto.errors import RefusedError, did_you_mean
from cogward_proto.mcp import MAX_MCP_DESCRIPTION, McpDefinition, McpGrant, McpListing, McpServer, McpTool
from cogward_proto.messages import digest_of
from cogward_proto.tools import Effect, Tool
from cogward_settings.mcp import McpServerSettings
from cogward_settings.settings import Settings
from cogward_views.definitions import Definitions
from cogward_views.toolsets import tool_source


def configured(settings: Settings, name: str) -> McpServerSettings:
    if server := settings.mcp.named.get(name):
        return server
    hint = did_you_mean(name, settings.mcp.named) or "; add it under mcp.servers in config.yaml"
    raise RefusedError("not_found", f"there is no such MCP server{hint}")


def _by_name(listing: bytes | None) -> dict[str, McpDefinition]:
    return (
        {tool.name: tool for tool in msgspec.json.decode(listing, type=McpListing).tools} if listing else {}
    )


def _compared(
    server: str, accepted: dict[str, McpDefinition], latest: dict[str, McpDefinition]
) -> list[McpTool]:
    def entry(name: str) -> McpTool:
        old, new = accepted.get(name), latest.get(name)
        same = digest_of(old) == digest_of(new)
        state: Any = "accepted" if same else "changed" if old and new else "new" if new else "removed"
        return McpTool(name=name, alias=alias(server, name), state=state, accepted=old, latest=new)

    return [entry(name) for name in sorted(accepted | latest)]


async def server(db: Db, settings: Settings, name: str, *, admin: bool) -> McpServer:
    found = configured(settings, name)
    row = await db.fetchrow("select * from registry.mcp_servers where name = $1", name)
    query = "select problem from registry.mcp_problems where server = $1 order by at desc limit 1"
    problem = await db.fetchval(query, name)
    tools = _compared(name, _by_name(row["accepted"]), _by_name(row["latest"])) if row else []
    states = {
        "disabled": not found.enabled,
        "changed": any(tool.state != "accepted" for tool in tools),
        "failing": problem,
        "not_started": row is None,
    }
    status: Any = next((status for status, holds in states.items() if holds), "ready")
    return McpServer(
        name=name,
        transport="stdio" if found.command else "http",
        runs=found.runs if admin else None,
        network=found.network or settings.sandbox == "subprocess",
        untrusted=found.untrusted,
        status=status,
        problem=problem if admin else None,
        tools=tools,
        digest=row["digest"] if row else None,
    )


async def grants(db: Db, workspace: UUID, servers: tuple[str, ...]) -> list[McpGrant]:
    rows = await db.fetch(
        """select s.name, a.name from unnest($2::text[]) s(name) cross join registry.mcp_granted(s.name) g
        left join registry.agents a on a.id = g.agent where g.workspace = $1 order by 1, 2 nulls first""",
        workspace, servers,
    )  # fmt: skip
    return [McpGrant(*row) for row in rows]


async def _accepted(db: Db, workspace: UUID, name: str, patience: float) -> list[McpDefinition]:
    """A server's first listing is waited for, so that the first run has its tools. A late one joins later."""
    query = """select (select accepted from registry.mcp_servers where name = $1),
        exists (select from registry.mcp_problems
            where server = $1 and (slow or (workspace = $2 and isfinite(at))))"""
    deadline = time.monotonic() + patience
    while True:
        ((listing, failed),) = await db.fetch(query, name, workspace)
        if listing or failed or time.monotonic() > deadline:
            return list(_by_name(listing).values())
        await asyncio.sleep(0.1)


def _effects(found: McpServerSettings) -> frozenset[Effect]:
    """What the server is able to do, whatever it says of a tool."""
    able = {
        Effect.WRITES_FILES: found.command,
        Effect.GOES_OUTWARD: found.network,
        Effect.RETURNS_UNTRUSTED: found.untrusted,
    }
    return frozenset(effect for effect, holds in able.items() if holds)


async def _tools_of(definitions: Definitions, name: str) -> list[Tool[Any]]:
    found = definitions.settings.mcp.named[name]
    return [
        Tool(
            name=alias(name, tool.name),
            description=tool.description[:MAX_MCP_DESCRIPTION],
            owner="executor",
            effects=_effects(found),
            arguments=dict,
            json_schema={"type": "object", "properties": {}} | tool.schema,
            audience="granted",
            paths=(paths := path_arguments(tool, found.paths)),
            recursive=bool(paths),
            timeout=found.start_timeout + (found.timeout or definitions.settings.runs.tool_timeout),
            family="mcp",
            server=name,
            original=tool.name,
            target={"server": name, "tool": tool.name, "definition": digest_of(tool)},
        )
        for tool in await definitions.read(_accepted, name, definitions.settings.mcp.wait + 5)
    ]


@tool_source
async def _granted(definitions: Definitions, agent: Agent) -> list[Tool[Any]]:
    servers = tuple(definitions.settings.mcp.enabled)
    given = await definitions.read(grants, servers) if servers else []
    names = dict.fromkeys(grant.server for grant in given if grant.agent in (None, agent.name))
    return [tool for name in names for tool in await definitions.derive(_tools_of, name)]
