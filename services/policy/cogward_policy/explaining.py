"""Explains and tests made-up calls against the policies in force, or a draft."""

import asyncio
from typing import Any

from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_policy import examples
from cogward_policy.boundaries import BoundaryError
from cogward_policy.deciding import admit, tool_of
from cogward_policy.in_force import policies_of
from cogward_proto.agents import Agent
from cogward_proto.callers import Caller
from cogward_proto.policy_trials import (
    EXPLAIN_CALL,
    RUN_POLICY_CASES,
    CaseResults,
    ExplainCall,
    Explanation,
    RunPolicyCases,
)
from cogward_proto.tools import Tool
from cogward_views import agents
from cogward_views.definitions import Definitions, DefinitionsCache
from cogward_views.toolsets import toolset


async def _tool(definitions: Definitions, agent: Agent, asked: ExplainCall) -> Tool[Any]:
    if asked.server is None:
        return await tool_of(definitions, agent.id, asked.tool)
    for tool in (await toolset(definitions, agent.id)).values():
        if tool.server == asked.server and asked.tool in (tool.name, tool.original):
            return tool
    raise BoundaryError("the agent has no such tool")


@handles(EXPLAIN_CALL)
async def explain_call(node: Node, caller: Caller, asked: ExplainCall) -> Explanation:
    policies = await policies_of(node.db, caller.workspace, asked.draft)
    if caller.workspace is None:
        return examples.explain(policies, asked)
    definitions = await node.part(DefinitionsCache).current(caller.workspace)
    agent = agents.pick(definitions.agents.values(), asked.agent) if asked.agent else definitions.orchestrator
    try:
        tool = await _tool(definitions, agent, asked)
        call = admit(definitions, tool, examples.fitted(tool, asked.arguments), asked.taint, [agent.id])
    except BoundaryError as error:
        return examples.stopped(error)
    return examples.explanation(policies, call)


@handles(RUN_POLICY_CASES)
async def run_policy_cases(node: Node, caller: Caller, asked: RunPolicyCases) -> CaseResults:
    policies, place = await policies_of(node.db, caller.workspace, asked.draft), examples.ANYWHERE
    if caller.workspace:
        place = (await node.part(DefinitionsCache).current(caller.workspace)).place
    return await asyncio.to_thread(examples.run_cases, policies, asked.cases, asked.name, place)
