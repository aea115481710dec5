"""The decision on a call: boundaries first, then rules, then a person's approval. Any error means DENY."""

import logging
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from cogward_boundaries import arguments as checks
from cogward_log.database import PASSING_FAULTS
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_policy.boundaries import MISFIT, BoundaryError, bounded, check_delegation, held
from cogward_policy.in_force import policies_of
from cogward_policy.rules.evaluator import evaluate
from cogward_policy.rules.facts import Facts
from cogward_policy.rules.policy import Ruling
from cogward_proto.callers import Caller
from cogward_proto.decisions import DECIDE, Decide, Decision, Decisions, Proposal, Taint
from cogward_proto.errors import RefusedError, did_you_mean
from cogward_proto.messages import digest_of
from cogward_proto.tools import Effect, Json, Tool
from cogward_views.agents import are_wired
from cogward_views.definitions import Definitions, DefinitionsCache
from cogward_views.toolsets import toolset

log = logging.getLogger(__name__)

_DIRECT = Ruling("ALLOW", "direct", "a person's own action meets only the hard boundaries")
_FAILED = BoundaryError("policy could not decide this call; the server's log says why")


async def tool_of(definitions: Definitions, agent: UUID | None, name: str) -> Tool[Any]:
    tools = await toolset(definitions, agent)
    if name not in tools:
        hint = did_you_mean(name, tools).removeprefix("; ").capitalize()
        raise BoundaryError("the agent has no such tool", hint)
    return tools[name]


def admit(
    definitions: Definitions, tool: Tool[Any], given: Json, taint: Taint, chain: Sequence[UUID]
) -> Facts:
    """A call whose arguments fit its tool, once it has passed the other boundaries."""
    arguments = bounded(tool, given, definitions.place)
    if Effect.DELEGATES in tool.effects:
        check_delegation(tool, arguments["agent"], definitions.agents, chain)
    return Facts(tool, arguments, tool.effects_of(arguments), taint, definitions.place)


def _decision(proposal: Proposal, call: Facts, ruling: Ruling) -> Decision:
    action, digest = ruling.action, ""
    if action == "PROMPT":
        covered = [proposal.call, call.tool.name, dict(call.tool.target), call.arguments, ruling.approvers]
        digest = digest_of(covered)
        action = "ALLOW" if digest == proposal.approved else "PROMPT"
    return Decision(
        action=action,
        rule=ruling.rule,
        reason=ruling.reason,
        risk=ruling.risk,
        approvers=list(ruling.approvers),
        effects=sorted(call.effects),
        arguments=call.arguments,
        digest=digest,
    )


async def _decide(definitions: Definitions, caller: Caller, asked: Decide, proposal: Proposal) -> Decision:
    given = None
    try:
        given = held(MISFIT, checks.parse, proposal.arguments)
        await definitions.check_may_work(caller.reader)
        tool = await tool_of(definitions, caller.agent, proposal.tool)
        held(MISFIT, checks.check, tool, given)
        if caller.agent is None:
            return _decision(proposal, admit(definitions, tool, given, asked.taint, ()), _DIRECT)
        chain = (*asked.chain, caller.agent)
        if asked.chain and not await definitions.read(are_wired, chain):
            raise BoundaryError("a wire that led to this agent has been cut")
        call = admit(definitions, tool, given, asked.taint, chain)
        return _decision(proposal, call, evaluate(await definitions.read(policies_of), call))
    except BoundaryError as error:
        return error.decision(given)
    except RefusedError as error:  # About the person, the agent or the workspace, never the arguments.
        return BoundaryError(error.message).decision(given)
    except PASSING_FAULTS:
        raise  # The runner asks again, and denies the call if the database stays away.
    except Exception:
        log.exception("could not decide a call")
        return _FAILED.decision(given)


@handles(DECIDE)
async def decide(node: Node, caller: Caller, asked: Decide) -> Decisions:
    definitions = await node.part(DefinitionsCache).at(caller.here, asked.revision)
    decisions = [await _decide(definitions, caller, asked, proposal) for proposal in asked.calls]
    return Decisions(definitions.revision, decisions)
