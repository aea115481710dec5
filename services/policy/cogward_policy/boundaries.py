"""The hard boundaries that a call meets before any rule. No rule or person lifts them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, TypeVarTuple
from uuid import UUID

from cogward_boundaries import arguments as checks
from cogward_boundaries import commands, paths
from cogward_proto.agents import MAX_DEPTH, Agent
from cogward_proto.calls import Place
from cogward_proto.decisions import Decision
from cogward_proto.errors import RefusedError
from cogward_proto.policies import MAX_LISTED_PATHS
from cogward_proto.tools import Json, Tool

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
MISFIT = "the arguments do not fit the tool"


class BoundaryError(Exception):
    """`reason` enters the log for good, so only `detail` may quote an argument."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail

    def decision(self, arguments: Json | None) -> Decision:
        return Decision(
            action="DENY",
            rule="boundary",
            reason=self.reason,
            boundary=True,
            arguments=arguments,
            detail=self.detail,
        )


def held(reason: str | None, check: Callable[[*Ts], T], *given: *Ts) -> T:
    """Apply a check. Without a `reason`, its own refusals are known to quote nothing."""
    try:
        return check(*given)
    except RefusedError as error:
        raise (BoundaryError(reason, error.message) if reason else BoundaryError(error.message)) from None


def _visible(value: object, place: Place) -> object:
    if isinstance(value, list):
        if len(value) > MAX_LISTED_PATHS:
            raise BoundaryError(f"a call names at most {MAX_LISTED_PATHS:,} paths in one argument")
        return [_visible_one(item, place) for item in value]
    return _visible_one(value, place)


def _visible_one(value: object, place: Place) -> str:
    if not isinstance(value, str):
        raise BoundaryError(MISFIT, "A path must be text.")
    return held(None, paths.visible, value, place)


def bounded(tool: Tool[Any], given: Json, place: Place) -> Json:
    """Arguments that fit their tool, as they will run: paths in one spelling, and defaults that matter filled in."""
    defaults = checks.defaults(tool)
    # Another program's defaults are sent along, so that it does what the rules and the approver saw.
    arguments = defaults | given if tool.arguments is dict else dict(given)
    for name in tool.paths:
        if (value := given.get(name, defaults.get(name))) is not None:
            arguments[name] = _visible(value, place)
    if tool.command and tool.command in arguments:
        held(None, commands.parse, arguments[tool.command])
    return arguments


def check_delegation(tool: Tool[Any], target: str, team: Mapping[UUID, Agent], chain: Sequence[UUID]) -> None:
    """`chain` ends with the agent that delegates."""
    if target not in (wired := tool.schema["properties"]["agent"]["enum"]):
        raise BoundaryError("no wire leads to that agent", f"You can delegate to: {', '.join(wired)}.")
    if any(agent in team and team[agent].name == target for agent in chain):
        raise BoundaryError("delegation may not go in a cycle")
    if len(chain) > MAX_DEPTH:
        raise BoundaryError(f"delegation goes at most {MAX_DEPTH} deep")
