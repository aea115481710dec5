"""Replays and their runs, with the figures of both sides."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import takewhile
from typing import Any, NamedTuple
from uuid import UUID

import asyncpg
import msgspec

from cogward_log.database import Db
from cogward_log.records import event_of
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Page
from cogward_proto.replays import CallReplayed, Effort, Replay, ReplayBegun, ReplayedRun, Verdict
from cogward_proto.run_events import CallRequested, ModelReplied, ModelUsed, RunEvent
from cogward_proto.threads import MemoryRead
from cogward_views import threads
from cogward_views.paging import number_in, page_of
from cogward_views.prices import exact
from cogward_views.texts import text_in

# Verdicts and figures need no text, so they outlast forgetting.
_RUNS = """select p.run, p.replay, r.user_id, r.created_at, r.ending,
        (select started from runner.leases l where l.run = p.run),
        (select body from log.contents where event = r.turn) as task,
        (select body from log.contents where event = r.last_word) as last_word,
        (select body from log.contents where event = (b.data->'original'->>'answer_entry')::bigint) as answer,
        steps.*
    from runner.replayed p join runner.runs r on r.id = p.run join log.events b on b.id = p.event, lateral (
        select array_agg(e.type order by e.id) as tags, array_agg(e.data::text order by e.id) as events
        from log.events e where e.stream = p.run
            and (e.id = p.event or e.type like 'model.%' or e.type = 'call.replayed.v1')) steps
    where p.workspace = $1 and {} order by p.event"""
_LATEST = """select replay, min(event) as first from runner.replayed where workspace = $1
    group by replay having min(event) < $2 order by first desc limit $3"""
_ANSWERED = ("same", "fewer")


class _Row(NamedTuple):
    run: ReplayedRun
    begun: ReplayBegun
    user: UUID
    created_at: datetime


def _sum(values: Iterable[int | None]) -> int | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def _total(efforts: Sequence[Effort]) -> Effort:
    costs = [exact(one.cost) for one in efforts if one.cost is not None]
    return Effort(
        model_calls=sum(one.model_calls for one in efforts),
        unreported_calls=sum(one.unreported_calls for one in efforts),
        input_tokens=_sum(one.input_tokens for one in efforts),
        output_tokens=_sum(one.output_tokens for one in efforts),
        cached_tokens=_sum(one.cached_tokens for one in efforts),
        cost=float(sum(costs)) if costs else None,
        unpriced_calls=sum(one.unpriced_calls for one in efforts),
        model_ms=sum(one.model_ms for one in efforts),
        tool_calls=sum(one.tool_calls for one in efforts),
    )


def _effort_in(used: ModelUsed) -> Effort:
    usage = used.usage
    return Effort(
        model_calls=1,
        unreported_calls=int(usage is None),
        input_tokens=usage.input_tokens if usage else None,
        output_tokens=usage.output_tokens if usage else None,
        cached_tokens=usage.cached_tokens if usage else None,
        cost=used.cost,
        unpriced_calls=int(used.cost is None),
        model_ms=used.ms,
        tool_calls=0,
    )


def effort_of(events: Sequence[RunEvent]) -> Effort:
    calls = sum(
        isinstance(e, CallReplayed) or (isinstance(e, CallRequested) and not e.within) for e in events
    )
    spent = _total([_effort_in(event) for event in events if isinstance(event, ModelUsed)])
    return msgspec.structs.replace(spent, tool_calls=calls)


async def first_read(db: Db, events: Iterable[RunEvent]) -> dict[str, int]:
    """The versions of the documents in a run's first prompt."""
    before_reply = takewhile(lambda event: not isinstance(event, ModelReplied), events)
    reads = [event for event in before_reply if isinstance(event, MemoryRead)]
    return await threads.versions_read(db, reads[-1]) if reads else {}


def _verdict(row: asyncpg.Record, *, parted: bool, whole: bool) -> Verdict:
    ending: Any = row["ending"]
    if ending == "succeeded":
        return "parted" if parted else "same" if whole else "fewer"
    verdict: Verdict = ending or ("running" if row["started"] else "queued")
    return verdict


def _row(row: asyncpg.Record) -> _Row:
    begun, *events = (event_of(tag, data, None) for tag, data in zip(row["tags"], row["events"], strict=True))
    calls = [event for event in events if isinstance(event, CallReplayed)]
    matched = len({call.recorded for call in calls} - {None})
    parted_on = next((call.tool for call in calls if call.recorded is None), None)
    verdict = _verdict(row, parted=parted_on is not None, whole=matched == begun.original.effort.tool_calls)
    task, word, answer = (text_in(row[name]) for name in ("task", "last_word", "answer"))
    both_answered = verdict in _ANSWERED and word is not None and answer is not None
    run = ReplayedRun(
        id=row["run"],
        replay_id=row["replay"],
        input=task and task[:200],
        original=begun.original,
        model=begun.model,
        effort=effort_of(events),
        verdict=verdict,
        matched_calls=matched,
        parted_on=parted_on,
        same_answer=word.strip() == answer.strip() if both_answered else None,
        error=None if row["ending"] == "succeeded" else word,
    )
    return _Row(run, begun, row["user_id"], row["created_at"])


def _summary(rows: list[_Row]) -> Replay:
    first, runs = rows[0], [row.run for row in rows]
    verdicts = Counter(run.verdict for run in runs)
    compared = [run for run in runs if run.verdict in _ANSWERED and run.original.answer_entry]
    return Replay(
        id=first.run.replay_id,
        user_id=first.user,
        agent=first.run.original.agent,
        models=sorted({run.model for run in runs}),
        new_role=first.begun.new_role,
        status="running" if verdicts["queued"] or verdicts["running"] else "ended",
        created_at=first.created_at,
        total=len(runs),
        verdicts=dict(verdicts),
        same_answers=sum(bool(run.same_answer) for run in runs),
        compared=len(compared),
        original=_total([run.original.effort for run in compared]),
        replayed=_total([run.effort for run in compared]),
        spent=_total([run.effort for run in runs]),
    )


async def _rows(db: Db, workspace: UUID, condition: str, id_: UUID) -> list[_Row]:
    return [_row(row) for row in await db.fetch(_RUNS.format(condition), workspace, id_)]


async def replay(db: Db, workspace: UUID, id_: UUID) -> Replay:
    if rows := await _rows(db, workspace, "p.replay = $2", id_):
        return msgspec.structs.replace(_summary(rows), runs=[row.run for row in rows])
    raise RefusedError("not_found", "there is no such replay in this workspace")


async def replayed_run(db: Db, workspace: UUID, id_: UUID) -> ReplayedRun:
    if rows := await _rows(db, workspace, "p.run = $2", id_):
        return rows[0].run
    raise RefusedError("not_found", "this run is not part of a replay")


async def replays(db: Db, workspace: UUID, cursor: str | None, limit: int) -> Page[Replay]:
    """Newest first."""
    found = await db.fetch(_LATEST, workspace, number_in(cursor) or threads.LAST_TURN, limit)
    items = [_summary(await _rows(db, workspace, "p.replay = $2", row["replay"])) for row in found]
    return page_of(items, found, "first", limit)


async def last_unfinished(db: Db, workspace: UUID, id_: UUID) -> UUID | None:
    query = "select run from runner.leases where thread = $2 and workspace = $1 order by turn desc limit 1"
    run: UUID | None = await db.fetchval(query, workspace, id_)
    return run
