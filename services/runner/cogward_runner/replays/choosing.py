"""Which recorded runs a replay does again."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from uuid import UUID

from cogward_log import records
from cogward_log.database import Db
from cogward_log.records import Record
from cogward_proto.agents import Agent
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Text
from cogward_proto.replays import MAX_REPLAYED, NewReplay, Original
from cogward_proto.run_events import CallDecided, CallRequested, Delegated, ModelReplied, RunQueued
from cogward_views.replays import effort_of
from cogward_views.threads import LAST_TURN

_NAMED = "select kind, ending from runner.runs where id = $1 and workspace = $2"
_LATEST = """select id, turn from runner.runs r
    where workspace = $1 and turn < $2 and kind = 'chat' and ending in ('succeeded', 'failed') and exists (
        select from log.events e where e.stream = r.id and e.type = 'model.replied.v1' and e.data->>'agent' = $3)
    order by turn desc limit $4"""


class Chosen(NamedTuple):
    original: Original
    task: Text
    tools: set[str]  # Those that it is known to have had.


def _chosen(agent: Agent, own: list[Record[Any]]) -> Chosen | None:
    first, events = own[0], [record.event for record in own]
    replies = [record for record in own if isinstance(record.event, ModelReplied)]
    if not (replies and first.event.content):
        return None
    last = replies[-1]
    went_on = any(record.id > last.id and isinstance(record.event, CallRequested) for record in own)
    original = Original(
        tree_id=first.stream,
        run_id=last.event.run,
        agent=agent.name,
        model=replies[0].event.model,
        answer_entry=None if went_on or last.event.truncated else last.id,
        effort=effort_of(events),
    )
    asked = {event.call for event in events if isinstance(event, CallRequested) and event.within is None}
    had = {e.tool for e in events if isinstance(e, CallDecided) and not e.boundary and e.call in asked}
    return Chosen(original, first.event.content, had)


def _runs_of(agent: Agent, stream: list[Record[Any]]) -> Iterator[Chosen]:
    """Those in one tree that reached the model, and whose task is not forgotten."""
    by_run: dict[UUID, list[Record[Any]]] = {}
    for record in stream:
        by_run.setdefault(getattr(record.event, "run", record.stream), []).append(record)
    for own in by_run.values():
        start: RunQueued | Delegated = own[0].event
        if start.agent == agent.id and (found := _chosen(agent, own)):
            yield found


async def _named(db: Db, workspace: UUID, agent: Agent, tree: UUID) -> list[Chosen]:
    if (row := await db.fetchrow(_NAMED, tree, workspace)) is None:
        raise RefusedError("not_found", f"there is no run {tree} in this workspace")
    if row["kind"] != "chat":
        what = "a replay; name its original" if row["kind"] == "replay" else "one call, with no model"
        raise RefusedError("invalid", f"run {tree} is {what}")
    if row["ending"] is None:
        raise RefusedError("conflict", f"run {tree} has not ended; let it end, then replay it")
    if found := list(_runs_of(agent, await records.read_stream(db, tree))):
        return found
    raise RefusedError("invalid", f"{agent.name} made no reply in run {tree}, or its task is forgotten")


async def _latest(db: Db, workspace: UUID, agent: Agent, count: int) -> list[Chosen]:
    found, before = list[Chosen](), LAST_TURN
    while len(found) < count and (
        rows := await db.fetch(_LATEST, workspace, before, str(agent.id), count - len(found))
    ):
        for row in rows:
            found[:0] = _runs_of(agent, await records.read_stream(db, row["id"]))
        before = rows[-1]["turn"]
    if not found:
        raise RefusedError("not_found", f"{agent.name} has no ended run to replay in this workspace")
    return found[-count:]


async def choose(db: Db, workspace: UUID, agent: Agent, asked: NewReplay) -> list[Chosen]:
    if bool(asked.runs) == bool(asked.last):
        raise RefusedError("invalid", "give either `runs`, or `last` with a number of runs")
    if asked.last:
        return await _latest(db, workspace, agent, asked.last)
    found = [one for tree in dict.fromkeys(asked.runs) for one in await _named(db, workspace, agent, tree)]
    if len(found) > MAX_REPLAYED:
        most = f"a replay takes at most {MAX_REPLAYED}"
        raise RefusedError("invalid", f"{agent.name} ran {len(found)} times in these runs, and {most}")
    return found
