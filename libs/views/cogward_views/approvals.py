"""Approvals, as far as a person may see them."""

from uuid import UUID

import asyncpg
import msgspec

from cogward_log.database import Db
from cogward_log.records import event_of
from cogward_proto.approvals import Approval, ApprovalStatus
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Page
from cogward_proto.run_events import ApprovalRequested
from cogward_views.paging import Filters, number_in, page_of
from cogward_views.workspaces import first_in_reach

_SELECT = """
    select a.id, a.event, a.run as run_id, a.workspace as workspace_id, a.status, a.expires_at,
        e.at as created_at, e.type, e.data, (select body from log.contents where event = a.event),
        a.status = 'pending' and coalesce(policy.may_answer($1, a), false) as may_answer,
        (select name from registry.workspaces where id = a.workspace) as workspace,
        (select name from registry.agents where id = (e.data->>'agent')::uuid) as agent,
        (select name from gateway.users where id = a.user_id) as requested_by,
        (select name from gateway.users where id = a.answered_by) as answered_by
    from policy.approvals a join log.events e on e.id = a.event
"""


def _approval(row: asyncpg.Record) -> Approval:
    asked: ApprovalRequested = event_of(row["type"], row["data"], row["body"])
    seen = {name: getattr(asked.content, name, None) for name in ("arguments", "digest", "diff")}
    why = {name: getattr(asked, name) for name in ("tool", "rule", "reason", "risk", "approvers")}
    return msgspec.convert(dict(row) | seen | why | {"call_id": asked.call}, Approval)


async def approval(db: Db, reader: UUID | None, id_: UUID) -> Approval:
    if row := await db.fetchrow(f"{_SELECT} where a.id = $2", reader, id_):
        return _approval(row)
    raise RefusedError("not_found", "there is no such approval")


async def approvals(
    db: Db, reader: UUID, *, status: ApprovalStatus | None, workspace: UUID | None, run: UUID | None,
    cursor: str | None, limit: int,
) -> Page[Approval]:  # fmt: skip
    """Pending ones come oldest first, as a queue does; any other list newest first."""
    queue = status == "pending"
    where = Filters(reader, limit).add("r.workspace = {}", workspace).add("r.run = {}", run)
    where.add("r.status = {}", None if queue else status)
    where.add("r.event > {}" if queue else "r.event < {}", number_in(cursor))
    order = "event" if queue else "event desc"
    if queue or workspace or run:
        visible = "r.workspace in (select workspace from registry.reach($1))"
        pending = "and r.status = 'pending'" if queue else ""
        found = f"select r.id from policy.approvals r where {where} {pending} and {visible} order by {order} limit $2"
    else:
        found = first_in_reach("policy.approvals", where, order)
    chosen = f"array(select id from ({found}) found)"
    rows = await db.fetch(f"{_SELECT} where a.id = any({chosen}) order by a.{order}", *where.args)
    return page_of([_approval(row) for row in rows], rows, "event", limit)
