"""Builds what an agent's model is sent."""

from uuid import UUID

from cogward_proto.agents import Agent
from cogward_proto.decisions import Taint
from cogward_proto.prompts import Prompt, ToolOffer
from cogward_runner.history import history
from cogward_runner.lease import Lease
from cogward_views.definitions import Definitions
from cogward_views.toolsets import toolset
from cogward_views.transcript import transcript
from cogward_views.trees import OpenRun


async def _offers(definitions: Definitions, agent: UUID) -> list[ToolOffer]:
    tools = await toolset(definitions, agent)
    return [ToolOffer(tool.name, tool.description, tool.schema) for tool in tools.values()]


async def prompt_for(lease: Lease, run: OpenRun, agent: Agent) -> Prompt:
    definitions = await lease.definitions()
    earlier = (await history(lease)).turns if run.parent is None else []
    return Prompt(agent.role, await definitions.derive(_offers, agent.id), earlier + transcript(run.events))


async def taint_of(lease: Lease) -> Taint:
    if lease.tree.tainted:
        return "run"
    return "history" if (await history(lease)).untrusted else "none"
