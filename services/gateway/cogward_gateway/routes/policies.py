"""The install's policy, and each workspace's own, which can only tighten it."""

from typing import Annotated

from litestar import get, post, put
from litestar.params import JSONBody, QueryParameter

from cogward_gateway.permissions import admin_only, may_own, may_view, signed_in
from cogward_gateway.requests import ApiRequest, Cursor, Limit
from cogward_proto.messages import Page
from cogward_proto.policies import (
    CHECK_POLICY,
    GET_POLICY,
    SAVE_POLICY,
    FindPolicy,
    PolicyCheck,
    PolicyDraft,
    PolicyVersion,
    SavedPolicy,
    SavePolicy,
)
from cogward_views import policies

Version = Annotated[int | None, QueryParameter(ge=0, le=2**31 - 1)]
_OWN = "/workspaces/{workspace:str}/policy"


@get("/policy", guards=[signed_in])
async def get_policy(request: ApiRequest, version: Version = None) -> SavedPolicy:
    return await request.ask(GET_POLICY, FindPolicy(version))


@put("/policy", guards=[admin_only])
async def save_policy(request: ApiRequest, data: JSONBody[SavePolicy]) -> SavedPolicy:
    """409 if `version` is no longer the one in force, or if the policy comes from `policy.path`."""
    return await request.ask(SAVE_POLICY, data)


@get("/policy/history", guards=[signed_in])
async def list_policy_versions(
    request: ApiRequest, cursor: Cursor = None, limit: Limit = 100
) -> Page[PolicyVersion]:
    return await policies.history(request.db, None, cursor, limit)


@post("/policy/check", guards=[signed_in], status_code=200)
async def check_policy(request: ApiRequest, data: JSONBody[PolicyDraft]) -> PolicyCheck:
    return await request.ask(CHECK_POLICY, data)


@get(_OWN, guards=[may_view])
async def get_workspace_policy(request: ApiRequest, version: Version = None) -> SavedPolicy:
    return await request.ask(GET_POLICY, FindPolicy(version))


@put(_OWN, guards=[may_own])
async def save_workspace_policy(request: ApiRequest, data: JSONBody[SavePolicy]) -> SavedPolicy:
    """409 if `version` is no longer the one in force."""
    return await request.ask(SAVE_POLICY, data)


@get(_OWN + "/history", guards=[may_view])
async def list_workspace_policy_versions(
    request: ApiRequest, cursor: Cursor = None, limit: Limit = 100
) -> Page[PolicyVersion]:
    return await policies.history(request.db, request.caller.here, cursor, limit)


@post(_OWN + "/check", guards=[may_view], status_code=200)
async def check_workspace_policy(request: ApiRequest, data: JSONBody[PolicyDraft]) -> PolicyCheck:
    return await request.ask(CHECK_POLICY, data)
