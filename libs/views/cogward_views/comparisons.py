"""A replayed run beside its original, step by step."""

from collections.abc import Iterator
from uuid import UUID

from cogward_log.database import Db
from cogward_log.records import read_stream
from cogward_proto.replays import MAX_COMPARED, CallReplayed, ComparedCall, ComparedStep, Comparison
from cogward_proto.run_events import CallRequested, ModelReplied, RunEvent, RunQueued
from cogward_views import replays, threads
from cogward_views.recordings import Recording, recording_of
from cogward_views.texts import text_of


def _call(event: CallRequested | CallReplayed, recording: Recording, shared: set[UUID]) -> ComparedCall:
    recorded = event.recorded if isinstance(event, CallReplayed) else event.call
    result = recording[recorded].result if recorded else None
    return ComparedCall(
        tool=event.tool,
        arguments=text_of(event.content),
        recorded=recorded,
        shared=recorded in shared,
        reordered=isinstance(event, CallReplayed) and event.reordered,
        outcome=result.outcome if result else None,
        result=result.content.text[:MAX_COMPARED] if result and result.content else None,
    )


def _steps(events: list[RunEvent], recording: Recording, shared: set[UUID]) -> list[ComparedStep]:
    steps = []
    for event in events:
        if isinstance(event, ModelReplied):
            said = text_of(event.content)
            steps.append(
                ComparedStep(
                    step=event.step, text=said, ms=event.ms, usage=event.usage, cost=event.cost, calls=[]
                )
            )
        elif isinstance(event, CallReplayed) or (isinstance(event, CallRequested) and event.within is None):
            steps[-1].calls.append(_call(event, recording, shared))
    return steps


def _caveats(tools: list[str], documents: list[str], recording: Recording) -> Iterator[str]:
    if tools:
        yield f"The agent no longer has these tools, which the original used: {', '.join(tools)}."
    if documents:
        names = ", ".join(path.rpartition("/")[2] for path in documents[:10])
        yield f"{len(documents)} document(s) that the original read have been erased or unbound: {names}."
    if lost := sum(not call.usable for call in recording.values()):
        yield f"{lost} of the original's calls have been forgotten or were cancelled, and match nothing."


async def comparison(db: Db, workspace: UUID, id_: UUID) -> Comparison:
    run = await replays.replayed_run(db, workspace, id_)
    stream = await read_stream(db, id_)
    queued: RunQueued = stream[0].event
    begun, ours = stream[1].event, threads.events_of(id_, stream)
    theirs = threads.events_of(run.original.run_id, await read_stream(db, run.original.tree_id))
    recording = recording_of(theirs)
    shared = {event.recorded for event in ours if isinstance(event, CallReplayed) and event.recorded}
    replayed, unread = _steps(ours, recording, shared), set[str]()
    if replayed:
        unread = (await replays.first_read(db, theirs)).keys() - await replays.first_read(db, ours)
    return Comparison(
        run=run,
        task=text_of(queued.content),
        role=text_of(begun.content),
        original=_steps(theirs, recording, shared),
        replayed=replayed,
        caveats=list(_caveats(begun.lost_tools, sorted(unread), recording)),
    )
