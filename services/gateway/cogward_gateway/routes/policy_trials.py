"""Trying a policy out. Under a workspace, a draft stands in for that workspace's own policy."""

from collections.abc import AsyncIterator

import msgspec
from litestar import post
from litestar.params import JSONBody
from litestar.response import Stream

from cogward_boundaries.arguments import check_values
from cogward_gateway.permissions import admin_only, may_own, may_view, signed_in
from cogward_gateway.problems import problem_of
from cogward_gateway.requests import ApiRequest
from cogward_proto import policy_trials as proto
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Page
from cogward_proto.policy_trials import (
    CaseResults,
    ContinueSimulation,
    ExplainCall,
    Explanation,
    RunPolicyCases,
    SimulatePolicy,
    Simulation,
    SuggestedRule,
    SuggestRules,
)

_OWN = "/workspaces/{workspace:str}/policy"
_LINES = "application/x-ndjson"


async def _explanation(request: ApiRequest, asked: ExplainCall) -> Explanation:
    check_values(asked.arguments)
    return await request.ask(proto.EXPLAIN_CALL, asked)


async def _steps(request: ApiRequest, asked: SimulatePolicy) -> AsyncIterator[Simulation]:
    step = None
    while step is None or not step.so_far.done:
        step = await request.ask(proto.SIMULATE_POLICY, ContinueSimulation(asked, step))
        yield step.so_far


async def _simulation(request: ApiRequest, asked: SimulatePolicy) -> Simulation:
    async for so_far in _steps(request, asked):
        whole = so_far
    return whole


async def _progress(request: ApiRequest, asked: SimulatePolicy) -> Stream:
    steps = _steps(request, asked)
    first = await anext(steps)  # A broken draft is refused before the reply starts.

    async def lines() -> AsyncIterator[bytes]:
        yield msgspec.json.encode(first) + b"\n"
        try:
            async for so_far in steps:
                yield msgspec.json.encode(so_far) + b"\n"
        except RefusedError as error:
            yield msgspec.json.encode(problem_of(error)) + b"\n"

    return Stream(lines(), media_type=_LINES)


@post("/policy/explain", guards=[signed_in], status_code=200)
async def explain_call(request: ApiRequest, data: JSONBody[ExplainCall]) -> Explanation:
    """By the install's policy alone, for an agent that has the tool."""
    return await _explanation(request, data)


@post(_OWN + "/explain", guards=[may_view], status_code=200)
async def explain_workspace_call(request: ApiRequest, data: JSONBody[ExplainCall]) -> Explanation:
    return await _explanation(request, data)


@post("/policy/test", guards=[signed_in], status_code=200)
async def run_policy_cases(request: ApiRequest, data: JSONBody[RunPolicyCases]) -> CaseResults:
    return await request.ask(proto.RUN_POLICY_CASES, data)


@post(_OWN + "/test", guards=[may_view], status_code=200)
async def run_workspace_policy_cases(request: ApiRequest, data: JSONBody[RunPolicyCases]) -> CaseResults:
    return await request.ask(proto.RUN_POLICY_CASES, data)


@post("/policy/simulate", guards=[admin_only], status_code=200)
async def simulate_policy(request: ApiRequest, data: JSONBody[SimulatePolicy]) -> Simulation:
    return await _simulation(request, data)


@post(_OWN + "/simulate", guards=[may_own], status_code=200)
async def simulate_workspace_policy(request: ApiRequest, data: JSONBody[SimulatePolicy]) -> Simulation:
    return await _simulation(request, data)


@post("/policy/simulate/stream", guards=[admin_only], status_code=200, media_type=_LINES)
async def stream_simulation(request: ApiRequest, data: JSONBody[SimulatePolicy]) -> Stream:
    """One Simulation a line, each with the totals so far. The last is `done`, or is a problem."""
    return await _progress(request, data)


@post(_OWN + "/simulate/stream", guards=[may_own], status_code=200, media_type=_LINES)
async def stream_workspace_simulation(request: ApiRequest, data: JSONBody[SimulatePolicy]) -> Stream:
    """One Simulation a line, each with the totals so far. The last is `done`, or is a problem."""
    return await _progress(request, data)


@post("/policy/suggest", guards=[admin_only], status_code=200)
async def suggest_rules(request: ApiRequest, data: JSONBody[SuggestRules]) -> Page[SuggestedRule]:
    """Rules for the install's policy, since a workspace's cannot allow anything."""
    return await request.ask(proto.SUGGEST_RULES, data)
