"""The audit."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime
from functools import partial
from typing import Annotated
from uuid import UUID

import msgspec
from litestar import get, post
from litestar.di import NamedDependency, Provide
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter
from litestar.response import Stream

from cogward_gateway.permissions import admin_only, may_view
from cogward_gateway.requests import ApiRequest, Cursor, Limit
from cogward_log.database import Db
from cogward_proto import audit as proto
from cogward_proto.audit import (
    AuditFilter,
    AuditKind,
    AuditRecord,
    Checkpoint,
    EraseAuditText,
    Verification,
    Verify,
)
from cogward_proto.decisions import Action
from cogward_proto.limits import MAX_PAGE
from cogward_proto.messages import MAX_LABEL, Nothing, Page
from cogward_views.audit import lines, listing
from cogward_views.paging import number_in


def _aware(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC)


async def _filter(
    workspace_id: FromQuery[UUID | None] = None,
    run_id: FromQuery[UUID | None] = None,
    actor_id: FromQuery[UUID | None] = None,
    kind: FromQuery[AuditKind | None] = None,
    tool: Annotated[str | None, QueryParameter(max_length=MAX_LABEL)] = None,
    decision: FromQuery[Action | None] = None,
    since: FromQuery[datetime | None] = None,
    until: FromQuery[datetime | None] = None,
) -> AuditFilter:
    return AuditFilter(
        workspace=workspace_id, run=run_id, actor=actor_id, kind=kind, tool=tool, decision=decision,
        since=_aware(since), until=_aware(until),
    )  # fmt: skip


_FILTERED = {"wanted": Provide(_filter)}
Wanted = NamedDependency[AuditFilter]


@get("/audit", guards=[admin_only], dependencies=_FILTERED)
async def list_audit(
    request: ApiRequest, wanted: Wanted, cursor: Cursor = None, limit: Limit = 100
) -> Page[AuditRecord]:
    """Newest first."""
    return await listing.records(request.db, wanted, number_in(cursor), limit, newest_first=True)


@get("/workspaces/{workspace:str}/audit", guards=[may_view], dependencies=_FILTERED)
async def list_workspace_audit(
    request: ApiRequest, wanted: Wanted, cursor: Cursor = None, limit: Limit = 100
) -> Page[AuditRecord]:
    """Only admins see arguments, since those outlive forgetting."""
    here = msgspec.structs.replace(wanted, workspace=request.caller.here)
    page = await listing.records(request.db, here, number_in(cursor), limit, newest_first=True)
    if request.caller.is_admin:
        return page
    return Page([msgspec.structs.replace(record, arguments=None) for record in page.items], page.next)


async def _filtered(db: Db, wanted: AuditFilter) -> AsyncIterator[bytes]:
    cursor: int | None = 0
    while cursor is not None:
        page = await listing.records(db, wanted, cursor, MAX_PAGE, newest_first=False)
        yield msgspec.json.Encoder().encode_lines(page.items)
        cursor = number_in(page.next)


@get("/audit/export", guards=[admin_only], dependencies=_FILTERED, media_type="application/x-ndjson")
async def export_audit(request: ApiRequest, wanted: Wanted) -> Stream:
    """JSON Lines, oldest first. With no filter, each line carries the proof that `audit verify` checks."""
    sign = partial(request.ask, proto.SIGN_CHECKPOINT, Nothing())
    body = (
        lines.export(request.db, await sign(), sign)
        if wanted == AuditFilter()
        else _filtered(request.db, wanted)
    )
    return Stream(body, headers={"content-disposition": 'attachment; filename="audit.jsonl"'})


@post("/audit/checkpoints", guards=[admin_only])
async def sign_checkpoint(request: ApiRequest) -> Checkpoint:
    """Sign all that is in the log. Keep the reply somewhere else, to verify against later."""
    return await request.ask(proto.SIGN_CHECKPOINT, Nothing())


@post("/audit/verify", guards=[admin_only], status_code=200)
async def verify_audit(request: ApiRequest, data: JSONBody[Verify | None] = None) -> Verification:
    return await request.ask(proto.VERIFY_LOG, data or Verify())


@post("/audit/calls/{call:uuid}/erase", guards=[admin_only], status_code=204)
async def erase_audit_text(request: ApiRequest, call: FromPath[UUID]) -> None:
    await request.ask(proto.ERASE_AUDIT_TEXT, EraseAuditText(call))
