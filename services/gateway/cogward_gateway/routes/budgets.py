"""Budgets. Setting one answers with all the budgets of its workspace, team or user."""

from uuid import UUID

from litestar import delete, get, put
from litestar.params import FromPath, FromQuery, JSONBody

from cogward_gateway.permissions import lead_or_admin, may_own, may_view, signed_in
from cogward_gateway.requests import ApiRequest, Limit
from cogward_proto.budgets import (
    LIST_BUDGETS,
    SET_BUDGET,
    BudgetAmount,
    BudgetPeriod,
    BudgetStatus,
    ListBudgets,
    SetBudget,
)
from cogward_proto.limits import MAX_PAGE
from cogward_proto.messages import Page

_OF_WORKSPACE = "/workspaces/{workspace:str}/budgets"
_OF_TEAM = "/teams/{team:str}/budgets/{period:str}"
_OF_USER = "/users/{user:str}/budgets/{period:str}"
Period = FromPath[BudgetPeriod]
Amount = JSONBody[BudgetAmount]


@get("/budgets", guards=[signed_in])
async def list_budgets(
    request: ApiRequest, cursor: FromQuery[UUID | None] = None, limit: Limit = MAX_PAGE
) -> Page[BudgetStatus]:
    """Your own, your teams', your workspaces', and those of the people that you lead."""
    return await request.ask(LIST_BUDGETS, ListBudgets(cursor, limit))


@get(_OF_WORKSPACE, guards=[may_view])
async def list_workspace_budgets(request: ApiRequest) -> Page[BudgetStatus]:
    return await request.ask(LIST_BUDGETS, ListBudgets(None, MAX_PAGE))


@put(_OF_WORKSPACE + "/{period:str}", guards=[may_own])
async def set_workspace_budget(request: ApiRequest, period: Period, data: Amount) -> Page[BudgetStatus]:
    return await request.ask(SET_BUDGET, SetBudget(scope="workspace", period=period, amount=data))


@delete(_OF_WORKSPACE + "/{period:str}", guards=[may_own])
async def remove_workspace_budget(request: ApiRequest, period: Period) -> None:
    await request.ask(SET_BUDGET, SetBudget(scope="workspace", period=period, amount=None))


@put(_OF_TEAM, guards=[lead_or_admin])
async def set_team_budget(
    request: ApiRequest, team: FromPath[str], period: Period, data: Amount
) -> Page[BudgetStatus]:
    return await request.ask(SET_BUDGET, SetBudget(scope="team", subject=team, period=period, amount=data))


@delete(_OF_TEAM, guards=[lead_or_admin])
async def remove_team_budget(request: ApiRequest, team: FromPath[str], period: Period) -> None:
    await request.ask(SET_BUDGET, SetBudget(scope="team", subject=team, period=period, amount=None))


@put(_OF_USER, guards=[lead_or_admin])
async def set_user_budget(
    request: ApiRequest, user: FromPath[str], period: Period, data: Amount
) -> Page[BudgetStatus]:
    return await request.ask(SET_BUDGET, SetBudget(scope="user", subject=user, period=period, amount=data))


@delete(_OF_USER, guards=[lead_or_admin])
async def remove_user_budget(request: ApiRequest, user: FromPath[str], period: Period) -> None:
    await request.ask(SET_BUDGET, SetBudget(scope="user", subject=user, period=period, amount=None))
