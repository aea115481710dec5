"""A thread's earlier runs, as turns. A runner that has seen the thread reads only what is new."""

from typing import NamedTuple
from uuid import UUID

from cachetools import LRUCache

from cogward_node.node import Node
from cogward_proto.limits import MIB
from cogward_runner.lease import Lease
from cogward_views import threads
from cogward_views.transcript import BYTES_PER_TOKEN, Transcript

_CACHE = 128 * MIB


class _History(NamedTuple):
    transcript: Transcript
    forgetting: int = 0  # The workspace's last, when this was read. After a later one it is not used again.
    run: UUID | None = None  # The run that it is the history of.
    last_turn: int = 0


_NONE = _History(Transcript())


def _size(known: _History) -> int:
    """A turn is held as text, and again as a provider's bytes."""
    return min(
        _CACHE, 1000 + 600 * len(known.transcript.turns) + 2 * BYTES_PER_TOKEN * known.transcript.tokens
    )


def _known(_: Node) -> LRUCache[UUID, _History]:
    return LRUCache(_CACHE, getsizeof=_size)


async def history(lease: Lease) -> Transcript:
    """It is shared: copy it before adding to it."""
    tree, thread = lease.tree, lease.tree.queued.thread
    if thread == tree.id:
        return _NONE.transcript  # A thread that nobody named takes the id of its first run.
    forgetting = await (await lease.definitions()).read(threads.last_forgetting)
    cache = lease.node.part(_known)
    known = cache.get(thread, _NONE)
    if known.forgetting < forgetting:
        known = _NONE
    if known.run != tree.id:
        transcript, last_turn = known.transcript.copy(), known.last_turn
        for turn, run, events in threads.root_runs(
            await threads.history(lease.node.db, thread, last_turn, tree.id)
        ):
            transcript.extend(run, events)
            last_turn = turn
        known = cache[thread] = _History(transcript, forgetting, tree.id, last_turn)
    return known.transcript
