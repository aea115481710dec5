"""A runner's hold on one run tree. Every write goes through here, and is checked against the log."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import asyncpg

from cogward_log import commits
from cogward_log.commits import Drafts, Head, SharedCommits
from cogward_log.database import PASSING_FAULTS
from cogward_log.records import Draft, read_stream
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.run_events import RunEvent
from cogward_proto.runs import LIVE, Live
from cogward_runner.wakefulness import Wakefulness
from cogward_views.definitions import Definitions, DefinitionsCache
from cogward_views.trees import Tree

log = logging.getLogger(__name__)
_OUTCOME_UNKNOWN = (*PASSING_FAULTS, asyncpg.UniqueViolationError)


class LeaseLostError(Exception):
    """The run has ended, or another runner has it."""


def shared_commits(node: Node) -> SharedCommits:
    return SharedCommits(node.db)


def wakefulness(node: Node) -> Wakefulness:
    return Wakefulness(node.part(shared_commits))


def watched(_: Node) -> dict[int, float]:
    """Until when each tree counts as watched."""
    return {}


class Lease:
    def __init__(self, node: Node, tree: Tree, revision: int) -> None:
        self.node = node
        self.tree = tree
        self.revision = revision  # The newest that the database has reported.
        self.caller = Caller(user=tree.queued.user, token=tree.queued.token, workspace=tree.workspace)
        self._lock = asyncio.Lock()
        self._definitions: Definitions | None = None

    async def definitions(self, revision: int = 0) -> Definitions:
        self.revision = max(self.revision, revision)
        if self._definitions is None or self._definitions.revision < self.revision:
            self._definitions = await self.node.part(DefinitionsCache).at(self.tree.workspace, self.revision)
        return self._definitions

    async def commit(
        self,
        events: Sequence[RunEvent],
        *,
        revision: int | None = None,
        still: Callable[[], bool] = lambda: True,
    ) -> bool:
        """Append events while `still` holds and, if one is given, `revision` is current; else return False.

        It outlasts an outage of the database, and never appends twice.
        """
        async with self._lock:
            new, pause = commits.drafts(events, self.tree.id, self.caller), 0.002
            while True:
                self._check_held()
                if not still() or (revision is not None and revision < self.revision):
                    return False
                try:
                    if await self._try(new, revision):
                        break
                except _OUTCOME_UNKNOWN as error:
                    log.debug("a commit's outcome is unknown: %r", error)
                await asyncio.sleep(pause)
                pause = min(2 * pause, 0.5)
                if await self._catch_up(new.rows[0]):
                    break
        await self.tell(Live(self.tree.id))
        return True

    async def tell(self, news: Live) -> None:
        """Only if someone watches: waking NATS for nobody costs a tenth of a step."""
        if self.node.part(watched).get(self.tree.id.int, 0) > time.monotonic():
            await self.node.bus.tell(LIVE, f"{self.tree.workspace}.{self.tree.id}", news)

    async def commit_derived(self, derive: Callable[[], Iterable[RunEvent]]) -> None:
        """Append events that depend on the whole tree, deriving them again if it moves meanwhile."""
        while events := list(derive()):
            if await self.commit(events, still=partial(self._is_at, self.tree.version)):
                return

    def _is_at(self, version: int) -> bool:
        return self.tree.version == version

    async def _try(self, new: Drafts, revision: int | None) -> bool:
        head = Head(self.tree.id, self.tree.workspace, self.tree.version, revision)
        accepted, current = await self.node.part(shared_commits).commit(head, new)
        self.node.part(wakefulness).extend()
        self.revision = max(self.revision, current)
        if accepted:
            for event in new.events:
                self.tree.apply(event)
        return accepted

    async def catch_up(self) -> None:
        """Learn what others appended: an answer, a cancel, a takeover."""
        async with self._lock:
            await self._catch_up(None)
            self._check_held()

    async def _catch_up(self, ours: Draft | None) -> bool:
        """Returns whether the new events start with our own, from a commit whose reply was lost."""
        while True:
            try:
                news = await read_stream(self.node.db, self.tree.id, self.tree.version)
                break
            except PASSING_FAULTS:
                await asyncio.sleep(0.2)
        for record in news:
            self.tree.apply(record.event)
        if not news or ours is None:
            return False
        return news[0].at == ours.at and news[0].event.__struct_config__.tag == ours.type

    def _check_held(self) -> None:
        if self.tree.owner != self.node.bus.process:
            raise LeaseLostError
