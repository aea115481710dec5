"""A thread's earlier runs, as turns. A runner that has seen the thread reads only what is new."""

from dataclasses import dataclass, field
from itertools import groupby
from uuid import UUID

from cachetools import LRUCache

from cogward_log import records
from cogward_node.node import Node
from cogward_proto.limits import MIB
from cogward_proto.prompts import AgentTurn, Turn
from cogward_proto.run_events import RunClaimed
from cogward_runner.lease import Lease
from cogward_views.transcript import transcript

_EARLIER = """join runner.runs r on r.id = e.stream
    where r.thread = $1 and r.turn > $2 and r.turn < (select turn from runner.runs where id = $3)
        and r.ending is not null order by r.turn, e.id"""


@dataclass(frozen=True)
class History:
    revision: int = 0  # Forgetting moves the workspace's revision, so no copy here is used again.
    run: UUID | None = None  # The run that it is the history of.
    last_turn: int = 0
    turns: list[Turn] = field(default_factory=list)
    untrusted: bool = False
    size: int = 1000


_NONE = History()


def _known(_: Node) -> LRUCache[UUID, History]:
    return LRUCache(128 * MIB, getsizeof=lambda known: min(known.size, 128 * MIB))


def _size(turn: Turn) -> int:
    calls = turn.calls if isinstance(turn, AgentTurn) else ()
    return 200 + len(turn.text) + sum(200 + len(call.arguments) + len(call.result) for call in calls)


async def history(lease: Lease) -> History:
    tree, revision = lease.tree, lease.revision
    if tree.queued.thread == tree.id:
        return _NONE  # A thread that nobody named takes the id of its first run.
    cache = lease.node.part(_known)
    known = cache.get(tree.queued.thread, _NONE)
    if known.revision < revision:
        known = _NONE
    if known.run != tree.id:
        turns, last_turn, untrusted = [], known.last_turn, known.untrusted
        found = await records.read(lease.node.db, _EARLIER, tree.queued.thread, last_turn, tree.id)
        for run, group in groupby(found, key=lambda record: record.stream):
            stream = list(group)
            last_turn = stream[0].id
            events = [record.event for record in stream if getattr(record.event, "run", run) == run]
            if any(isinstance(event, RunClaimed) for event in events):  # Not one cancelled in the queue.
                turns += transcript(events)
                untrusted |= any(getattr(event, "untrusted", False) and event.content for event in events)
        size = known.size + sum(map(_size, turns))
        known = cache[tree.queued.thread] = History(
            revision, tree.id, last_turn, known.turns + turns, untrusted, size
        )
    return known
