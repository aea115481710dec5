"""Events of run trees as timeline entries."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

import msgspec

from cogward_log import records
from cogward_log.database import Db
from cogward_log.records import Record
from cogward_proto import run_events as ev
from cogward_proto.limits import MIB
from cogward_proto.messages import Page
from cogward_proto.replays import CallReplayed, ReplayBegun
from cogward_proto.threads import MemoryRead, ReasoningKept
from cogward_proto.timeline import Entry
from cogward_proto.tools import Json
from cogward_views.paging import number_in
from cogward_views.threads import LAST_TURN

_STATUSES = {ev.RunClaimed: "running", ev.RunParked: "waiting", ev.RunReleased: "queued"}
_PASSED_ON = ("tool", "rule", "reason", "risk", "untrusted", "model", "step", "usage", "cost", "ms")
_RESETS = {
    "not_started": "It had not begun, so it is decided again.",
    "relinked": "A path is a link, so the call is decided again on its target.",
    "repeat": "Its outcome is unknown, but it is safe to repeat.",
}
_PAGE_BYTES = MIB
_LATEST = """select c.run, e.id, coalesce((select octet_length(body) from log.contents where event = e.id), 0),
        (select ending is not null from runner.runs where id = c.run)
    from unnest($1::uuid[], $2::bigint[]) with ordinality c(run, last, n), lateral (
        select id from log.events where stream = c.run and id <= c.last order by id desc limit $3) e
    order by c.n, e.id desc"""
_BETWEEN = """join unnest($1::uuid[], $2::bigint[], $3::bigint[]) c(run, first, last)
    on e.stream = c.run and e.id between c.first and c.last"""


def _arguments(text: str | None) -> Json | str | None:
    try:
        return None if text is None else msgspec.json.decode(text or "{}", type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return text


def _particulars(event: ev.RunEvent, text: str | None, names: Mapping[UUID | None, str]) -> Json:
    match event:
        case ev.RunQueued():
            return {"kind": "input", "text": text, "author": names.get(event.user, "someone")}
        case ev.ModelReplied():
            status = "truncated" if event.truncated else None
            return {"kind": "reply", "text": text, "author": event.agent_name, "status": status}
        case ev.CallRequested():
            return {
                "kind": "call",
                "arguments": _arguments(text),
                "parent_id": event.within,
                "author": names.get(event.run, "agent"),
            }
        case ev.CallDecided():
            # Its content is the audit's copy of the arguments, which outlives forgetting.
            return {
                "kind": "decision",
                "decision": event.action,
                "author": "policy",
                "approval_id": event.approval,
                "forgotten": False,
            }
        case ev.ApprovalRequested():
            return {"kind": "approval", "approval_id": event.approval, "author": "policy"}
        case ev.ApprovalAnswered():
            return {
                "kind": "answer",
                "approval_id": event.approval,
                "status": event.answer,
                "text": text,
                "author": names.get(event.by, "cogward"),
            }
        case ev.CallFinished():
            details = event.content.details or None if event.content else None
            said = {"text" if event.outcome == "ok" else "error": text}
            return {
                "kind": "result",
                "status": event.outcome,
                "details": details,
                "author": event.tool,
            } | said
        case ev.Delegated():
            return {
                "kind": "delegation",
                "text": text,
                "parent_id": event.parent,
                "call_id": event.run,
                "author": names.get(event.agent, "agent"),
            }
        case ev.CallReset():
            return {
                "kind": "note",
                "text": _RESETS[event.why],
                "arguments": _arguments(text),
                "status": event.why,
            }
        case ev.RunFinished():
            return {"kind": "status", "status": event.status, "error": text}
        case ev.RunClaimed() | ev.RunParked() | ev.RunReleased():
            return {"kind": "status", "status": _STATUSES[type(event)]}
        case _:
            return {"kind": "note", "status": str(event.__struct_config__.tag).rpartition(".")[0]} | _note(
                event, text
            )


def _note(event: ev.RunEvent, text: str | None) -> Json:
    match event:
        case MemoryRead():
            return {"text": f"Read {event.count} document(s) from memory."}
        case ReplayBegun():
            note = f"A replay of run {event.original.tree_id}, on {event.model}. No tool runs."
            return {"text": f"{note} Its role: {text}" if text else note}
        case CallReplayed():
            fate = "is answered from the record" if event.recorded else "is not in the record"
            return {"text": f"This call of {event.tool} {fate}.", "arguments": _arguments(text)}
        case _:
            return {"text": text}


def _entry(record: Record[ev.RunEvent], names: Mapping[UUID | None, str]) -> Entry:
    event = record.event
    fields: Json = {name: getattr(event, name) for name in _PASSED_ON if hasattr(event, name)}
    fields |= {"call_id": getattr(event, "call", None), "agent_id": getattr(event, "agent", None)}
    fields |= {"author": "cogward", "forgotten": record.erased}
    fields |= _particulars(event, getattr(getattr(event, "content", None), "text", None), names)
    return Entry(
        id=record.id,
        tree_id=record.stream,
        run_id=getattr(event, "run", record.stream),
        at=record.at,
        **fields,
    )


async def entries(db: Db, found: Sequence[Record[Any]]) -> list[Entry]:
    """Entries for the run events among some records. A model's reasoning is opaque, so it has none."""
    found = [r for r in found if isinstance(r.event, ev.RunEvent) and not isinstance(r.event, ReasoningKept)]
    ids = {getattr(record.event, name, None) for record in found for name in ("user", "by", "agent")} - {None}
    query = """select id, name from gateway.users where id = any($1)
        union all select id, name from registry.agents where id = any($1)"""
    names: dict[UUID | None, str] = {row[0]: row[1] for row in await db.fetch(query, ids)} if ids else {}
    for record in found:
        if isinstance(record.event, ev.ModelReplied):
            names[record.event.run] = record.event.agent_name
        elif isinstance(record.event, ev.RunQueued) and record.event.kind != "chat":
            names[record.stream] = names.get(record.event.user, "someone")
    return [_entry(record, names) for record in found]


async def of_run(db: Db, run: UUID, after: int, limit: int) -> Page[Entry]:
    found = await records.read(
        db, "where e.stream = $1 and e.id > $2 order by e.id limit $3", run, after, limit
    )
    return Page(await entries(db, found), str(found[-1].id) if len(found) == limit else None)


async def _start_of_page(db: Db, ends: dict[UUID, int], most: int) -> tuple[UUID, int] | None:
    """Going back from the runs' ends: the run and the event at which a page is full."""
    count = size = 0
    for run, event, bytes_, ended in await db.fetch(_LATEST, list(ends), list(ends.values()), most):
        count, size = count + 1, size + bytes_
        if ended and (count >= most or size >= _PAGE_BYTES):
            return run, event
    return None


async def of_thread(
    db: Db, thread: UUID, cursor: str | None, runs: int, most: int | None = None
) -> Page[Entry]:
    """A thread's latest runs, oldest first. `next` leads to earlier ones, through forks too.

    With `most`, a page may start within a run that has ended. The cursor is then its turn and that event.
    """
    turn, within, event = (cursor or "").partition(".")
    before, rest = number_in(None if cursor is None else turn), number_in(event if within else None)
    chosen = await db.fetch(
        "select * from runner.lineage($1, 0, $2, $3) order by turn desc limit $3",
        thread, before + bool(rest) if before else LAST_TURN, runs,
    )  # fmt: skip
    turns = {row["run"]: row["turn"] for row in chosen}
    ends = {run: min(end, rest - 1) if rest and turn == before else end for run, turn, end in chosen}
    starts, following = dict.fromkeys(ends, 0), str(chosen[-1]["turn"]) if len(chosen) == runs else None
    if most and (start := await _start_of_page(db, ends, most)):
        run, first = start
        starts = {later: 0 for later in ends if turns[later] > turns[run]} | {run: first}
        following = f"{turns[run]}.{first}"
    found = await records.read(
        db, _BETWEEN, list(starts), list(starts.values()), [ends[run] for run in starts]
    )
    found.sort(key=lambda record: (turns[record.stream], record.id))
    return Page(await entries(db, found), following)
