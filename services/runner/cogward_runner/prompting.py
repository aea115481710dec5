"""Builds what an agent's model is sent, step by step."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from cachetools import LRUCache
from msgspec.structs import replace

from cogward_log.records import read_stream
from cogward_node.node import Node
from cogward_proto.agents import Agent
from cogward_proto.decisions import Taint
from cogward_proto.run_events import RunEvent
from cogward_proto.threads import Listing, MemoryRead, ReasoningKept, TurnsSummarised
from cogward_runner.history import history
from cogward_runner.lease import Lease
from cogward_runner.preamble import Preamble, current_preamble, preamble_of, prompt_limit
from cogward_views import threads
from cogward_views.definitions import Definitions
from cogward_views.transcript import Transcript
from cogward_views.trees import OpenRun


@dataclass
class _Listed:
    """The last whole list of an agent's documents that this runner recorded."""

    listing: Listing
    versions: dict[str, int]
    differences: int = 0  # Recorded since. Once they add up to a list, a new list is cheaper.


def _listed(_: Node) -> LRUCache[UUID, _Listed]:
    return LRUCache(200_000, getsizeof=lambda listed: len(listed.versions) + 10)


class Conversation:
    """One run's prompt. While the revision stands still, keeping it current needs no query and no request."""

    agent: Agent
    preamble: Preamble
    transcript: Transcript
    limit: int

    def __init__(self, lease: Lease, run: OpenRun) -> None:
        self.lease = lease
        self.run = run
        self._definitions: Definitions | None = None
        self._forgetting = -1
        self._folded = 0  # How many of the run's events are in the transcript.
        self._read: MemoryRead | None = None

    @property
    def tokens(self) -> int:
        return self.preamble.tokens + self.transcript.tokens

    async def refresh(self) -> None:
        definitions, run = await self.lease.definitions(), self.run
        news = run.events[self._folded :]
        self._read = next((event for event in reversed(news) if isinstance(event, MemoryRead)), self._read)
        if definitions is not self._definitions:
            await self._frame(definitions)
            if (forgetting := await definitions.read(threads.last_forgetting)) != self._forgetting:
                self.transcript = await self._earlier()
                news, self._forgetting = await self._own_events(), forgetting
            self._definitions = definitions
        self.transcript.extend(run.id, self._told(news))
        self._folded = len(run.events)

    async def _frame(self, definitions: Definitions) -> None:
        self.agent = definitions.agent(self.run.agent)
        self.limit = await definitions.derive(prompt_limit, self.agent.id)
        self.preamble = await self._steady(await current_preamble(self.lease.node, definitions, self.agent))

    async def _earlier(self) -> Transcript:
        return Transcript() if self.run.parent else (await history(self.lease)).copy()

    def _told(self, events: list[RunEvent]) -> Iterable[RunEvent]:
        return events

    async def _own_events(self) -> list[RunEvent]:
        """Forgetting an earlier run's entry erases what this run made from it, in the log but not in the tree."""
        if any(isinstance(event, ReasoningKept | TurnsSummarised) for event in self.run.events):
            return threads.events_of(self.run.id, await read_stream(self.lease.node.db, self.lease.tree.id))
        return self.run.events

    async def _steady(self, current: Preamble) -> Preamble:
        """New documents wait for the next run, so that the prefix stays. An edit or a removal applies at once."""
        read = self._read
        if (read is None and not self.run.steps) or current.digest == (read.digest if read else ""):
            return current
        versions = await threads.versions_read(self.lease.node.db, read) if read else {}
        if not versions.items() <= current.versions.items():
            return current
        return preamble_of(
            self.agent, [item for item in current.memory if item.document.path in versions], current.offers
        )

    async def record_memory(self) -> list[RunEvent]:
        """Record which versions the prompt holds. A short record is returned, to go in with the reply."""
        digest, versions = self.preamble.digest, self.preamble.versions
        if digest == (self._read.digest if self._read else ""):
            return []
        read = MemoryRead(run=self.run.id, digest=digest, count=len(versions), versions=versions)
        lists = self.lease.node.part(_listed)
        if last := lists.get(self.agent.id):
            paths = () if last.listing.digest == digest else last.versions | versions
            changed = {
                path: versions.get(path, 0) for path in paths if last.versions.get(path) != versions.get(path)
            }
            last.differences += len(changed)
            if last.differences < len(versions):
                return [replace(read, versions=changed, base=last.listing)]
        if await self.lease.commit([read], still=self.is_open):
            self._read, lists[self.agent.id] = read, _Listed(Listing(self.lease.tree.id, digest), versions)
        return []

    def is_open(self) -> bool:
        return self.run.id in self.lease.tree.runs

    async def keep(self, event: ReasoningKept | TurnsSummarised) -> None:
        """Commit what a model made from the prompt; without its text, if something has been forgotten since."""
        while self.is_open():
            definitions = await self.lease.definitions()
            if await definitions.read(threads.last_forgetting) != self._forgetting:
                event = replace(event, content=None)
            if await self.lease.commit([event], revision=definitions.revision, still=self.is_open):
                return


async def taint_of(lease: Lease) -> Taint:
    if lease.tree.tainted:
        return "run"
    return "history" if (await history(lease)).untrusted else "none"
