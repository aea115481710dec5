"""Approvals."""

from uuid import UUID

from litestar import get, post
from litestar.params import FromPath, FromQuery, JSONBody

from cogward_gateway.permissions import may_view, may_work, within_reach
from cogward_gateway.requests import ApiRequest, Cursor, Limit
from cogward_proto.approvals import ANSWER_APPROVAL, AnswerApproval, Approval, ApprovalStatus, Verdict
from cogward_proto.messages import Page
from cogward_views import approvals


@get("/approvals", guards=[within_reach])
async def list_approvals(
    request: ApiRequest,
    status: FromQuery[ApprovalStatus | None] = None,
    workspace_id: FromQuery[UUID | None] = None,
    run_id: FromQuery[UUID | None] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Approval]:
    return await approvals.approvals(
        request.db,
        request.caller.reader,
        status=status,
        workspace=workspace_id,
        run=run_id,
        cursor=cursor,
        limit=limit,
    )


@get("/approvals/{approval:uuid}", guards=[may_view])
async def get_approval(request: ApiRequest, approval: FromPath[UUID]) -> Approval:
    return await approvals.approval(request.db, request.caller.reader, approval)


@post("/approvals/{approval:uuid}/decision", guards=[may_work], status_code=200)
async def answer_approval(request: ApiRequest, approval: FromPath[UUID], data: JSONBody[Verdict]) -> Approval:
    """`digest` is that of the approval as it was read. A conflicting answer gets 409."""
    await request.ask(ANSWER_APPROVAL, AnswerApproval(approval, data))
    return await approvals.approval(request.db, request.caller.reader, approval)
