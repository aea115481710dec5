"""Explaining and testing calls that a person made up. No I/O, so `policy test` works offline."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal

from cogward_boundaries import arguments as checks
from cogward_boundaries.mcp_tools import alias, names_a_path
from cogward_policy.boundaries import MISFIT, BoundaryError, bounded, held
from cogward_policy.rules.evaluator import Policies, evaluate
from cogward_policy.rules.facts import NOWHERE, Facts
from cogward_policy.rules.policy import DEFAULT_RULE, Policy
from cogward_proto import catalog
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError, did_you_mean
from cogward_proto.gears import INPUT_FILES
from cogward_proto.policy_trials import (
    CaseResult,
    CaseResults,
    ExampleCall,
    Explanation,
    PolicyCases,
    RuleTried,
)
from cogward_proto.tools import Effect, Json, Tool
from cogward_proto.workspaces import DEFAULT_HIDDEN
from cogward_settings import documents

ANYWHERE = Place(workspace=NOWHERE.workspace, root=None, hidden=list(DEFAULT_HIDDEN))
_GEAR: Tool[Json] = Tool(
    name="",
    description="",
    owner="executor",
    effects=frozenset({Effect.RUNS_GEAR}),
    arguments=dict,
    json_schema={},
)


def stand_in(
    name: str, server: str | None, original: str | None = None, given: Iterable[str] = ()
) -> Tool[Any]:
    """A gear, or a tool of a stdio MCP server, whose declaration is not at hand. `given` names its arguments."""
    if server is None:
        return replace(_GEAR, name=name, paths=(INPUT_FILES,))
    paths = tuple(each for each in given if names_a_path(each) or each in ("source", "destination"))
    effects = frozenset({Effect.WRITES_FILES, Effect.GOES_OUTWARD})
    return replace(
        _GEAR,
        name=name,
        server=server,
        original=original or name,
        effects=effects,
        paths=paths,
        recursive=bool(paths),
    )


def known_tool(example: ExampleCall) -> Tool[Any]:
    if example.server is not None:
        return stand_in(alias(example.server, example.tool), example.server, example.tool, example.arguments)
    if example.tool.startswith("gear_"):
        return stand_in(example.tool, None)
    tools = {name: tool for name, tool in catalog.tools().items() if tool.audience != "people"}
    if example.tool not in tools:
        hint = did_you_mean(example.tool, tools) or "; for an MCP tool, name its server"
        raise RefusedError("invalid", f"there is no built-in tool {example.tool!r}{hint}")
    return tools[example.tool]


def fitted(tool: Tool[Any], given: Json) -> Json:
    """An example may leave out text that does not matter to it, such as a file's content."""
    checks.check_values(given)
    parts, needed = tool.schema.get("properties", {}), (*tool.paths, tool.command)
    filler = {
        name: "…"
        for name in tool.schema.get("required", ())
        if name not in needed and isinstance(parts.get(name), dict) and parts[name].get("type") == "string"
    }
    held(MISFIT, checks.check, tool, filler | given)
    return given


def _tried(scope: Literal["install", "workspace"], policy: Policy | None, call: Facts) -> Iterator[RuleTried]:
    if policy is None:
        return
    for rule in policy.rules:
        why, (action, name, *_) = rule.mismatch(call), rule.ruling
        yield RuleTried(
            scope=scope, rule=name, line=rule.line, action=action, matched=not why, why=why or "it matches"
        )
        if not why:
            return
    action = policy.default.action
    yield RuleTried(
        scope=scope, rule=DEFAULT_RULE, line=0, action=action, matched=True, why="no rule matches"
    )


def explanation(policies: Policies, call: Facts) -> Explanation:
    action, rule, reason, risk, approvers = evaluate(policies, call)
    return Explanation(
        action=action,
        rule=rule,
        reason=reason,
        risk=risk,
        approvers=list(approvers),
        effects=sorted(call.effects),
        arguments=call.arguments,
        tried=[*_tried("install", policies.install, call), *_tried("workspace", policies.workspace, call)],
    )


def stopped(error: BoundaryError) -> Explanation:
    return Explanation(
        action="DENY", rule="boundary", reason=error.reason, detail=error.detail, boundary=True
    )


def _facts(example: ExampleCall, place: Place) -> Facts:
    tool = known_tool(example)
    arguments = bounded(tool, fitted(tool, example.arguments), place)
    return Facts(tool, arguments, tool.effects_of(arguments), example.taint, place)


def explain(policies: Policies, example: ExampleCall) -> Explanation:
    """For an agent that has the tool, in a workspace with the usual hidden paths."""
    try:
        return explanation(policies, _facts(example, ANYWHERE))
    except BoundaryError as error:
        return stopped(error)


def run_cases(policies: Policies, text: str, name: str, place: Place = ANYWHERE) -> CaseResults:
    file, results = documents.parse(text, PolicyCases, name), []
    for number, case in enumerate(file.value.cases):
        try:
            action, rule, reason, *_ = evaluate(policies, _facts(case, place))
        except BoundaryError as error:
            if error.reason == MISFIT:  # A typo must not pass for a denial.
                raise file.error(f"{MISFIT}: {error.detail}", "cases", number, "arguments") from None
            action, rule, reason = "DENY", "boundary", error.reason
        except RefusedError as error:
            raise file.error(error.message, "cases", number, "tool") from None
        result = CaseResult(
            name=case.name or case.tool,
            line=file.line("cases", number),
            passed=action == case.expect and case.rule in (None, rule),
            expected=f"{case.expect} by {case.rule}" if case.rule else case.expect,
            action=action,
            rule=rule,
            reason=reason,
        )
        results.append(result)
    return CaseResults(sum(not result.passed for result in results), results)
