"""Workspaces as files, and clones."""

from litestar import get, post
from litestar.params import JSONBody

from cogward_gateway.permissions import may_copy, may_view, within_reach
from cogward_gateway.requests import ApiRequest
from cogward_proto import blueprints as proto
from cogward_proto.blueprints import ApplyWorkspace, CloneWorkspace, WorkspacePlan
from cogward_proto.messages import Nothing, Text
from cogward_proto.workspaces import Workspace


@get("/workspaces/{workspace:str}/export", guards=[may_view])
async def export_workspace(request: ApiRequest) -> Text:
    """As YAML, with no secrets, approvals, conversation or memory."""
    return await request.ask(proto.EXPORT_WORKSPACE, Nothing())


@post("/apply", guards=[within_reach], status_code=200)
async def apply_workspace(request: ApiRequest, data: JSONBody[ApplyWorkspace]) -> WorkspacePlan:
    """Make the workspace that the file names, or change one that you own: all of it, or none."""
    return await request.ask(proto.APPLY_WORKSPACE, data)


@post("/workspaces/{workspace:str}/clone", guards=[may_copy])
async def clone_workspace(request: ApiRequest, data: JSONBody[CloneWorkspace]) -> Workspace:
    """A workspace of your own with the same agents, wires, gear grants and policy."""
    return await request.ask(proto.CLONE_WORKSPACE, data)
