"""The decision on a call: boundaries first, then rules. Any error means DENY."""

import hashlib
import logging
from typing import Any

import msgspec

from cogward_boundaries.paths import normalize
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.agents import MAX_DEPTH
from cogward_proto.callers import Caller
from cogward_proto.decisions import DECIDE, Decide, Decision, Decisions, Proposal
from cogward_proto.errors import RefusedError
from cogward_proto.tools import Effect, Json, Tool
from cogward_views import agents
from cogward_views.definitions import Definitions, DefinitionsCache
from cogward_views.toolsets import toolset

log = logging.getLogger(__name__)


def _digest(call: Proposal, tool: Tool[Any], arguments: Json) -> str:
    covered = [call.call, tool.name, dict(tool.target), arguments]
    return hashlib.sha256(msgspec.json.encode(covered, order="sorted")).hexdigest()


async def _decide(definitions: Definitions, caller: Caller, asked: Decide, call: Proposal) -> Decision:
    await definitions.check_may_work(caller.person)
    if (tool := (await toolset(definitions, caller.agent)).get(call.tool)) is None:
        raise RefusedError("forbidden", "the agent has no such tool")
    arguments: Json = msgspec.json.decode(call.arguments or "{}", type=dict)
    msgspec.convert(arguments, tool.arguments)
    for name in tool.paths:
        arguments[name] = normalize(arguments[name], definitions.place)
    if Effect.DELEGATES in tool.effects:
        if arguments["agent"] not in tool.schema["properties"]["agent"]["enum"]:
            raise RefusedError("forbidden", "no wire leads to that agent")
        if agents.pick(definitions.agents.values(), arguments["agent"]).id in (*asked.chain, caller.agent):
            raise RefusedError("forbidden", "delegation may not go in a cycle")
        if len(asked.chain) >= MAX_DEPTH:
            raise RefusedError("forbidden", f"delegation goes at most {MAX_DEPTH} deep")
    effects = tool.effects_of(arguments)
    asks = caller.agent and effects & {Effect.WRITES_FILES, Effect.RUNS_COMMANDS, Effect.CHANGES_SETUP}
    digest = _digest(call, tool, arguments) if asks else ""
    return Decision(
        action="PROMPT" if asks and digest != call.approved else "ALLOW",
        rule="ask_before_changes" if asks else "allow_reading",
        reason="the default policy",
        effects=sorted(effects),
        arguments=arguments,
        digest=digest,
    )


@handles(DECIDE)
async def decide(node: Node, caller: Caller, asked: Decide) -> Decisions:
    definitions = await node.part(DefinitionsCache).at(caller.here, asked.revision)
    decisions = []
    for call in asked.calls:
        try:
            decisions.append(await _decide(definitions, caller, asked, call))
        except RefusedError as error:
            decisions.append(Decision(action="DENY", rule="boundary", reason=error.message, boundary=True))
        except msgspec.DecodeError as error:
            reason = "the arguments do not fit the tool"
            decisions.append(
                Decision(action="DENY", rule="boundary", reason=reason, detail=str(error), boundary=True)
            )
    return Decisions(definitions.revision, decisions)
