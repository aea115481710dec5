"""Workspaces."""

from litestar import delete, get, patch, post
from litestar.params import JSONBody

from cogward_gateway.permissions import may_own, may_view, signed_in, within_reach
from cogward_gateway.requests import ApiRequest, Cursor, Limit
from cogward_proto import workspaces as proto
from cogward_proto.messages import Nothing, Page
from cogward_proto.workspaces import CreateWorkspace, UpdateWorkspace, Workspace
from cogward_views import workspaces


@get("/workspaces", guards=[within_reach])
async def list_workspaces(request: ApiRequest, cursor: Cursor = None, limit: Limit = 100) -> Page[Workspace]:
    return await workspaces.workspaces(request.db, request.caller.reader, cursor, limit)


@post("/workspaces", guards=[signed_in])
async def create_workspace(request: ApiRequest, data: JSONBody[CreateWorkspace]) -> Workspace:
    return await request.ask(proto.CREATE_WORKSPACE, data)


@get("/workspaces/{workspace:str}", guards=[may_view])
async def get_workspace(request: ApiRequest) -> Workspace:
    return await workspaces.workspace(request.db, request.caller.here, request.caller.reader)


@patch("/workspaces/{workspace:str}", guards=[may_own])
async def update_workspace(request: ApiRequest, data: JSONBody[UpdateWorkspace]) -> Workspace:
    return await request.ask(proto.UPDATE_WORKSPACE, data)


@delete("/workspaces/{workspace:str}", guards=[may_own])
async def delete_workspace(request: ApiRequest) -> None:
    """Its audit stays, and so does a folder that an admin attached."""
    await request.ask(proto.DELETE_WORKSPACE, Nothing())
