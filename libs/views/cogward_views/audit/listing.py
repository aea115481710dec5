"""Audit records by filter, a page at a time."""

from collections.abc import Iterable
from uuid import UUID

import msgspec

from cogward_log.chain import LINK_COLUMNS, Link
from cogward_log.database import Db
from cogward_proto.audit import AuditFilter, AuditRecord
from cogward_proto.messages import Page
from cogward_views.audit.records import DECIDED, FINISHED, OF_A_CALL, Derived, Deriver
from cogward_views.paging import Filters

_KINDS = {
    "call": f"e.type = '{FINISHED}'",
    "run": "e.type = 'run.finished.v1'",
    "change": f"e.type not in ('{FINISHED}', 'run.finished.v1')",
}
_NAMES = """select id::text, name from gateway.users where id = any($1)
    union all select id::text, name from registry.workspaces where id = any($2)
    union all select id::text, name from registry.agents where workspace = any($2)"""
_MOST_PASSES = 20  # A filter that matches little gives a short page and a cursor, rather than a long wait.


async def texts(db: Db, derived: Iterable[Derived]) -> dict[int, tuple[bytes, bytes]]:
    """The salt and body of each call's audit text that has not been erased."""
    ids = [one.decided.id for one in derived if one.decided]
    rows = await db.fetch("select event, salt, body from log.contents where event = any($1)", ids)
    return {event: (salt, body) for event, salt, body in rows}


async def _derive(db: Db, ends: list[Link]) -> list[AuditRecord]:
    streams = {link.stream for link in ends if link.type == FINISHED}
    query = f"select {LINK_COLUMNS} from log.events e where e.stream = any($1) and e.type = any($2)"
    links = sorted([*ends, *(Link(*row) for row in await db.fetch(query, streams, OF_A_CALL))])
    people, workspaces = {link.actor for link in links} - {""}, {link.workspace for link in links} - {""}
    deriver = Deriver({row[0]: row[1] for row in await db.fetch(_NAMES, people, workspaces)})
    derived = [found for link in links if (found := deriver.feed(link))]
    bodies = {event: body for event, (_, body) in (await texts(db, derived)).items()}
    return [one.with_text(bodies.get(one.decided.id) if one.decided else None) for one in derived]


async def _likely(db: Db, ends: list[Link], wanted: AuditFilter) -> list[Link]:
    """Those of runs that name the tool and the decision at all. Deriving a record costs far more than this."""
    for word in filter(None, (wanted.tool, wanted.decision)):
        named = await db.fetch(
            """select s::text from unnest($1::uuid[]) s, lateral (select from log.events e
                where e.stream = s and e.type = any($2) and strpos(e.data::text, $3) > 0 limit 1) found""",
            {link.stream for link in ends}, (DECIDED, FINISHED), msgspec.json.encode(word).decode(),
        )  # fmt: skip
        streams = {row[0] for row in named}
        ends = [link for link in ends if link.stream in streams]
    return ends


def _matches(record: AuditRecord, wanted: AuditFilter) -> bool:
    action = record.policy_decision and record.policy_decision.action
    return wanted.tool in (None, record.tool_name) and wanted.decision in (None, action)


async def records(
    db: Db, wanted: AuditFilter, cursor: int | None, limit: int, *, newest_first: bool
) -> Page[AuditRecord]:
    kind = "call" if (wanted.tool or wanted.decision) and not wanted.kind else wanted.kind
    found: list[AuditRecord] = []
    for _ in range(_MOST_PASSES):
        batch = max(limit, 500) if wanted.tool or wanted.decision else limit
        where = Filters(batch).add("e.id < {}" if newest_first else "e.id > {}", cursor)
        where.add("e.workspace = {}", wanted.workspace).add("e.stream = {}", wanted.run).add(
            "e.actor = {}", wanted.actor
        )
        where.add("e.at >= {}", wanted.since).add("e.at < {}", wanted.until)
        rows = await db.fetch(
            f"""select {LINK_COLUMNS} from log.events e
            where log.ends_record(e.type) and {_KINDS[kind] if kind else "true"} and {where}
            order by e.id {"desc" if newest_first else ""} limit $1""",
            *where.args,
        )
        derived = await _derive(db, await _likely(db, [Link(*row) for row in rows], wanted))
        found += [record for record in derived[:: -1 if newest_first else 1] if _matches(record, wanted)]
        if len(found) >= limit:
            return Page(found[:limit], str(found[limit - 1].id))
        if len(rows) < batch:
            return Page(found)
        cursor = rows[-1][0]
    return Page(found, str(cursor))


async def decisions_of(db: Db, run: UUID, call: UUID) -> tuple[list[int], bool]:
    """The events that hold a call's audit text, and whether the call has its result."""
    rows = await db.fetch(
        "select id, type from log.events where stream = $1 and type like 'call.%' and data->>'call' = $2",
        run,
        str(call),
    )
    return [id_ for id_, type_ in rows if type_ == OF_A_CALL[0]], any(type_ == FINISHED for _, type_ in rows)
