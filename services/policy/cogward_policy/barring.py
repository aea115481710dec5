"""The tools that an agent has and can never use, so that its model need not be shown them."""

from typing import Any

from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_policy.in_force import policies_of
from cogward_policy.rules.policy import Policy
from cogward_proto.callers import Caller
from cogward_proto.decisions import LIST_BARRED, BarredTools, ListBarredTools
from cogward_proto.tools import Tool
from cogward_views.definitions import DefinitionsCache
from cogward_views.toolsets import toolset


def bars(policy: Policy, tool: Tool[Any]) -> bool:
    """Whether it denies every call, whatever the arguments. In doubt, it does not."""
    for rule in policy.rules:
        if rule.ruling.action == "DENY":
            if not rule.conditions and not rule.passes_over(tool, tool.effects):
                return True
        # Where arguments can add effects, they may add just those that the rule is about.
        elif not rule.passes_over(tool, tool.effects | rule.effects if tool.more_effects else tool.effects):
            return False
    return policy.default.action == "DENY"


@handles(LIST_BARRED)
async def list_barred(node: Node, caller: Caller, asked: ListBarredTools) -> BarredTools:
    definitions = await node.part(DefinitionsCache).at(caller.here, asked.revision)
    policies = [policy for policy in await definitions.read(policies_of) if policy]
    tools = await toolset(definitions, asked.agent)
    return BarredTools([name for name, tool in tools.items() if any(bars(each, tool) for each in policies)])
