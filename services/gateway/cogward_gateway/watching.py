"""Frames for watchers. Entries always come from the log, so a lost hint leaves no gap."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import suppress
from uuid import UUID

import nats.errors

from cogward_boundaries.redaction import redact
from cogward_log import records
from cogward_node.node import Node
from cogward_proto.catalog import tag_of
from cogward_proto.limits import MAX_PAGE, MAX_UNSENT
from cogward_proto.run_events import RunEvent
from cogward_proto.runs import LIVE, RUN_WATCHED, WATCH_RENEWAL, Live, Watching
from cogward_proto.timeline import ChangeFrame, EndFrame, EntryFrame, Frame, TextFrame
from cogward_views import timeline

_ENDINGS = ("succeeded", "failed", "cancelled")


class _RunWatch:
    def __init__(self, node: Node, tree: UUID, after: int) -> None:
        self._node, self._tree, self._after = node, tree, after
        self.news: deque[Live] = deque(maxlen=MAX_UNSENT)
        self.arrived = asyncio.Event()
        self.ended = False
        self._replied: dict[UUID, int] = {}  # Each run's last step whose whole reply was sent.
        self._sent: dict[UUID, tuple[int, int]] = {}  # The step being streamed, and how much of it.

    def heard(self, news: Live) -> None:
        self.news.append(news)
        self.arrived.set()

    async def entries(self) -> list[Frame]:
        frames: list[Frame] = []
        while True:
            page = await timeline.of_run(self._node.db, self._tree, self._after, MAX_PAGE)
            for entry in page.items:
                frames.append(EntryFrame(entry))
                self._after = entry.id
                self.ended |= entry.kind == "status" and entry.status in _ENDINGS
                if entry.step:
                    self._replied[entry.run_id] = entry.step
            if page.next is None:
                return frames

    def text(self, news: Live) -> list[Frame]:
        run, text = news.run or self._tree, news.text or ""
        if news.channel == "tokens":
            in_order = news.offset == 0 or self._sent.get(run) == (news.step, news.offset)
            if not in_order or news.step <= self._replied.get(run, 0):
                return []
            self._sent[run] = (news.step, news.offset + len(text))
        else:
            text = redact(text)  # An executor does not know the admin token.
        return [
            TextFrame(
                self._tree, run, news.channel, text, reset=news.channel == "tokens" and news.offset == 0
            )
        ]


async def watch_run(node: Node, workspace: UUID, tree: UUID, after: int) -> AsyncGenerator[Frame]:
    """A run tree's entries after a cursor, with its text as it is produced, until it ends."""
    watch, loop = _RunWatch(node, tree, after), asyncio.get_running_loop()
    subscription = await node.bus.hear(LIVE, f"{workspace}.{tree}", watch.heard)
    try:
        await node.bus.tell(RUN_WATCHED, "run", Watching(tree, new=True))
        finished = await node.db.fetchval("select ending is not null from runner.runs where id = $1", tree)
        behind, renewed = True, time.monotonic()
        while True:
            if time.monotonic() - renewed >= WATCH_RENEWAL:
                behind, renewed = True, time.monotonic()  # In case a hint was lost.
                await node.bus.tell(RUN_WATCHED, "run", Watching(tree, new=False))
            if behind:
                behind = False
                for frame in await watch.entries():
                    yield frame
            if watch.ended or finished:
                yield EndFrame()
                return
            if not watch.news:
                watch.arrived.clear()
                timer = loop.call_later(renewed + WATCH_RENEWAL - time.monotonic(), watch.arrived.set)
                await watch.arrived.wait()
                timer.cancel()
            while watch.news and not (behind and watch.news[0].text is not None):
                news = watch.news.popleft()
                behind |= news.text is None
                for frame in watch.text(news) if news.text is not None else ():
                    yield frame
    finally:
        with suppress(nats.errors.Error):
            await subscription.unsubscribe()


async def watch_workspace(node: Node, workspace: UUID, after: int | None) -> AsyncGenerator[Frame]:
    """Everything in a workspace, as it is sealed; with no cursor, from now on."""
    sealed = "select coalesce(max(last_event), 0) from log.seals"
    cursor: int = await node.db.fetchval(sealed) if after is None else after
    while True:
        upto = min(await node.db.fetchval(sealed), cursor + 5000)
        if upto <= cursor:
            await asyncio.sleep(0.2)
            continue
        clauses = "where e.id > $1 and e.id <= $2 and e.workspace = $3 order by e.id"
        found = await records.read(node.db, clauses, cursor, upto, workspace)
        entries = {entry.id: entry for entry in await timeline.entries(node.db, found)}
        for record in found:
            if record.id in entries:
                yield EntryFrame(entries[record.id])
            elif not isinstance(record.event, RunEvent):
                yield ChangeFrame(record.id, tag_of(type(record.event)))
        cursor = upto
