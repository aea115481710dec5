"""Agents, their tools and their wires."""

from litestar import delete, get, patch, post
from litestar.params import FromPath, JSONBody

from cogward_gateway.permissions import may_view, may_work
from cogward_gateway.requests import ApiRequest
from cogward_proto import agents as proto
from cogward_proto.agents import Agent, AgentChanges, AgentTool, CreateAgent, UpdateAgent, Wire
from cogward_proto.messages import Named, Page
from cogward_views import agents
from cogward_views.definitions import DefinitionsCache
from cogward_views.toolsets import toolset, untrimmed

_AGENTS = "/workspaces/{workspace:str}/agents"
_WIRES = "/workspaces/{workspace:str}/wires"


@get(_AGENTS, guards=[may_view])
async def list_agents(request: ApiRequest) -> Page[Agent]:
    return Page(await agents.agents(request.db, request.caller.here))


@post(_AGENTS, guards=[may_work])
async def create_agent(request: ApiRequest, data: JSONBody[CreateAgent]) -> Agent:
    return await request.ask(proto.CREATE_AGENT, data)


@get(_AGENTS + "/{agent:str}", guards=[may_view])
async def get_agent(request: ApiRequest, agent: FromPath[str]) -> Agent:
    return await agents.agent(request.db, request.caller.here, agent)


@patch(_AGENTS + "/{agent:str}", guards=[may_work])
async def update_agent(request: ApiRequest, agent: FromPath[str], data: JSONBody[AgentChanges]) -> Agent:
    return await request.ask(proto.UPDATE_AGENT, UpdateAgent(agent, data))


@delete(_AGENTS + "/{agent:str}", guards=[may_work])
async def delete_agent(request: ApiRequest, agent: FromPath[str]) -> None:
    await request.ask(proto.DELETE_AGENT, Named(agent))


@get(_AGENTS + "/{agent:str}/tools", guards=[may_view])
async def list_agent_tools(request: ApiRequest, agent: FromPath[str]) -> Page[AgentTool]:
    """Every tool that the agent may use, and whether its `tools` setting leaves it on offer."""
    definitions = await request.node.part(DefinitionsCache).current(request.caller.here)
    found = agents.pick(definitions.agents.values(), agent)
    offered = await toolset(definitions, found.id)
    return Page([
        AgentTool(name, tool.description, sorted(tool.effects), tool.server, name in offered)
        for name, tool in (await untrimmed(definitions, found)).items()
    ])  # fmt: skip


@get(_WIRES, guards=[may_view])
async def list_wires(request: ApiRequest) -> Page[Wire]:
    return Page(await agents.wires(request.db, request.caller.here))


@post(_WIRES, guards=[may_work])
async def draw_wire(request: ApiRequest, data: JSONBody[Wire]) -> Wire:
    return await request.ask(proto.DRAW_WIRE, data)


@delete(_WIRES + "/{source:str}/{target:str}", guards=[may_work])
async def cut_wire(request: ApiRequest, source: FromPath[str], target: FromPath[str]) -> None:
    await request.ask(proto.CUT_WIRE, Wire(source, target))
