"""Runs and threads."""

from uuid import UUID

import asyncpg
import msgspec

from cogward_log.database import Db
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Page
from cogward_proto.runs import Run, Spent, Status, Thread
from cogward_views.paging import Filters, number_in, page_of
from cogward_views.texts import text_in
from cogward_views.workspaces import first_in_reach

_STATUS = """coalesce(r.ending, (select case when l.parked then 'waiting' when l.started then 'running'
    else 'queued' end from runner.leases l where l.run = r.id))"""
_SELECT = f"""
    select r.id, r.turn, r.workspace as workspace_id, r.thread as thread_id, r.user_id, r.kind, r.source,
        r.created_at, r.finished_at, {_STATUS} as status, spent.*,
        (select name from registry.workspaces w where w.id = r.workspace) as workspace,
        (select body from log.contents c where c.event = r.turn) as input,
        (select body from log.contents c where c.event = r.last_word) as last_word
    from runner.runs r, lateral (
        select count(*) as model_calls, count(*) filter (where m.usage is null) as unreported_calls,
            sum((m.usage->'input_tokens')::bigint)::bigint as input_tokens,
            sum((m.usage->'output_tokens')::bigint)::bigint as output_tokens,
            sum(case when m.usage is not null then coalesce((m.usage->'cached_tokens')::bigint, 0) end)::bigint
                as cached_tokens,
            sum(m.cost)::float8 as cost
        from log.events e, json_to_record(e.data) m(usage jsonb, cost numeric)
        where e.stream = r.id and e.type like 'model.%') spent
"""


def _start_of(body: bytes | None) -> str | None:
    return None if body is None else text_in(body)[:200]


def _run(row: asyncpg.Record) -> Run:
    fields = dict(row)
    word = text_in(row["last_word"])
    succeeded = row["status"] == "succeeded"
    fields |= {"output": word if succeeded else None, "error": None if succeeded else word}
    return msgspec.convert(
        fields | {"usage": msgspec.convert(fields, Spent), "input": _start_of(row["input"])}, Run
    )


async def run(db: Db, id_: UUID) -> Run:
    if row := await db.fetchrow(f"{_SELECT} where r.id = $1", id_):
        return _run(row)
    raise RefusedError("not_found", "there is no such run")


async def runs(
    db: Db, reader: UUID, *, workspace: UUID | None, thread: UUID | None, status: Status | None,
    cursor: str | None, limit: int,
) -> Page[Run]:  # fmt: skip
    """Newest first. Without a workspace or thread, from every workspace that the reader may view.

    A replay's runs are listed only where `thread` is the replay's id.
    """
    where = Filters(reader, limit).add("r.workspace = {}", workspace).add("r.thread = {}", thread)
    where.add("r.turn < {}", number_in(cursor)).add("r.kind <> {}", None if thread else "replay")
    if unfinished := status in ("queued", "running", "waiting"):
        where.add(f"r.id in (select run from runner.leases) and {_STATUS} = {{}}", status)
    else:
        where.add("r.ending = {}", status)
    if workspace or thread or unfinished:
        visible = "r.workspace in (select workspace from registry.reach($1))"
        found = f"select r.id from runner.runs r where {where} and {visible} order by r.turn desc limit $2"
    else:
        found = first_in_reach("runner.runs", where, "r.turn desc")
    chosen = f"array(select id from ({found}) found)"
    rows = await db.fetch(f"{_SELECT} where r.id = any({chosen}) order by r.turn desc", *where.args)
    return page_of([_run(row) for row in rows], rows, "turn", limit)


async def threads(db: Db, workspace: UUID, cursor: str | None, limit: int) -> Page[Thread]:
    """The most recently used first."""
    where = Filters(workspace, limit).add("last_event < {}", number_in(cursor))
    rows = await db.fetch(
        f"""select t.*, workspace as workspace_id, (select body from log.contents where event = first_event)
        from runner.threads t where workspace = $1 and {where} order by last_event desc limit $2""",
        *where.args,
    )
    items = [msgspec.convert(dict(row) | {"title": _start_of(row["body"])}, Thread) for row in rows]
    return page_of(items, rows, "last_event", limit)
