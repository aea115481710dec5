"""What the log holds of the run that a replayed run does again. A replay copies only its task."""

from dataclasses import dataclass
from uuid import UUID
from weakref import WeakKeyDictionary

from cogward_log import records
from cogward_node.node import Node
from cogward_proto.agents import AgentSaved, Sampling
from cogward_proto.catalog import tag_of
from cogward_proto.replays import ReplayBegun
from cogward_proto.run_events import Delegated, RunClaimed
from cogward_runner.lease import Lease
from cogward_views import replays
from cogward_views.recordings import Recording, recording_of

_AGENT_THEN = (
    "where e.stream = $1 and e.id < $2 and e.type = $3 and e.data->>'agent' = $4 order by e.id desc limit 1"
)


@dataclass(frozen=True)
class Past:
    begun: ReplayBegun
    thread: UUID | None  # A worker sees none.
    agent: AgentSaved
    sampling: Sampling | None  # What the original's sender asked for.
    versions: dict[str, int]
    recording: Recording


def _known(_: Node) -> WeakKeyDictionary[Lease, Past]:
    return WeakKeyDictionary()


async def _read(lease: Lease) -> Past:
    db, begun = lease.node.db, lease.tree.root.events[1]
    assert isinstance(begun, ReplayBegun)
    tree, run = begun.original.tree_id, begun.original.run_id
    stream = await records.read_stream(db, tree)
    own = [record for record in stream if getattr(record.event, "run", tree) == run]
    start = next(record.id for record in own if isinstance(record.event, RunClaimed | Delegated))
    (saved,) = await records.read(
        db, _AGENT_THEN, lease.tree.workspace, start, tag_of(AgentSaved), str(lease.tree.queued.agent)
    )
    events = [record.event for record in own]
    thread, sampling = (stream[0].event.thread, stream[0].event.sampling) if run == tree else (None, None)
    return Past(
        begun, thread, saved.event, sampling, await replays.first_read(db, events), recording_of(events)
    )


async def past_of(lease: Lease) -> Past:
    """Read once: forgetting any of it ends the replayed run first."""
    known = lease.node.part(_known)
    if lease not in known:
        known[lease] = await _read(lease)
    return known[lease]
