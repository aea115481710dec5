"""Which tools an agent has. The runner offers only these, and policy denies all others."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any
from uuid import UUID

from cogward_proto import catalog
from cogward_proto.agents import DELEGATE, Agent
from cogward_proto.tools import Tool
from cogward_views import agents
from cogward_views.definitions import Definitions

Toolset = dict[str, Tool[Any]]
ToolSource = Callable[[Definitions, Agent], Awaitable[Iterable[Tool[Any]]]]

_SOURCES: list[ToolSource] = []


def tool_source(source: ToolSource) -> ToolSource:
    """Declare, in this package, a source of tools that depend on a grant: gears, MCP servers, the web."""
    _SOURCES.append(source)
    return source


@tool_source
async def _wired(definitions: Definitions, agent: Agent) -> list[Tool[Any]]:
    targets = [wire.target for wire in await definitions.read(agents.wires) if wire.source == agent.name]
    if not targets:
        return []
    properties = DELEGATE.schema["properties"] | {"agent": {"type": "string", "enum": targets}}
    return [replace(DELEGATE, json_schema=DELEGATE.schema | {"properties": properties})]


async def untrimmed(definitions: Definitions, agent: Agent) -> Toolset:
    catalog.modules_of("cogward_views")
    audiences = ("agents", "orchestrator") if agent.orchestrator else ("agents",)
    found = [tool for tool in catalog.tools().values() if tool.audience in audiences]
    for source in _SOURCES:
        found += await source(definitions, agent)
    # Sorted, so that the prompt's prefix is the same in every process. The first of a name wins.
    return dict(sorted({tool.name: tool for tool in reversed(found)}.items()))


async def _toolset(definitions: Definitions, agent_id: UUID | None) -> Toolset:
    if agent_id is None:
        return {
            name: tool for name, tool in catalog.tools().items() if tool.audience == "people" or tool.paths
        }
    agent = definitions.agent(agent_id)
    tools, globs = await untrimmed(definitions, agent), agent.tools
    return {
        name: tool
        for name, tool in tools.items()
        if globs is None or any(fnmatchcase(name, g) for g in globs)
    }


async def toolset(definitions: Definitions, agent: UUID | None) -> Toolset:
    """With no agent: what a person may call directly."""
    return await definitions.derive(_toolset, agent)
