"""Which events of a run tree hold an entry's text, or a copy of it. Pure."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from cogward_log.records import Record
from cogward_proto import run_events as ev
from cogward_proto.threads import ReasoningKept, TurnRef, TurnsSummarised

Stream = Sequence[Record[Any]]


def _call_behind(entry: Record[Any], stream: Stream) -> UUID | None:
    """A worker's task is a copy of its call's arguments, and the call's result is a copy of its last reply."""
    event = entry.event
    if isinstance(event, ev.CallEvent):
        brought = (
            r.event.within
            for r in stream
            if isinstance(r.event, ev.CallRequested) and r.event.call == event.call
        )
        return next(brought, None) or event.call
    if isinstance(event, ev.ModelReplied) and event.run != entry.stream:
        later = (
            r.event
            for r in stream
            if r.id > entry.id and isinstance(r.event, ev.ModelReplied | ev.CallRequested)
        )
        return None if any(other.run == event.run for other in later) else event.run
    return event.run if isinstance(event, ev.Delegated) else None


def _of_call(call: UUID, stream: Stream) -> list[Record[Any]]:
    """Its events, its follow-ups' and its workers'. A child run's id is that of the call that delegated."""
    family, found = {call}, []
    for record in stream:
        links = (getattr(record.event, name, None) for name in ("call", "within", "run"))
        if not family.isdisjoint(links):
            found.append(record)
            if isinstance(record.event, ev.CallRequested):
                family.add(record.event.call)
    return found


def with_copies(entry: Record[Any], stream: Stream) -> list[Record[Any]]:
    """The audit's copy of a call's arguments is not among them: only an admin erases that."""
    call = _call_behind(entry, stream)
    found = _of_call(call, stream) if call else [entry]
    chosen, turns = {record.id for record in found}, turns_of(found, stream)

    def may_quote(event: ev.RunEvent) -> bool:
        """The reasoning behind a reply or a call, and the error that ended the run."""
        if isinstance(event, ReasoningKept):
            return TurnRef(event.run, event.step) in turns
        return isinstance(event, ev.RunFinished) and bool(turns)

    return [
        r
        for r in stream
        if (r.id in chosen or may_quote(r.event)) and not isinstance(r.event, ev.CallDecided)
    ]


def turns_of(some: Stream, stream: Stream) -> list[TurnRef]:
    """The turns that these events are told in. A summary is made from the turns that it stands for."""
    chosen, steps, turns = {record.id for record in some}, dict[UUID, int](), []
    for record in stream:
        event, run = record.event, getattr(record.event, "run", record.stream)
        if isinstance(event, ev.ModelReplied):
            steps[run] = event.step
        if record.id not in chosen:
            continue
        if isinstance(event, TurnsSummarised):
            turns.append(event.through)
        elif isinstance(event, ev.RunQueued | ev.Delegated | ev.ModelReplied | ev.CallRequested):
            turns.append(TurnRef(run, steps.get(run, 0)))
    return turns
