"""One thread: its runs as they happen, and the box that the next message is typed in."""

import asyncio
from functools import partial

import msgspec
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.events import Key
from textual.message import Message
from textual.widgets import Static, TextArea
from textual.worker import get_current_worker

from cogward_cli.client import Client, path
from cogward_cli.runs.frames import frames
from cogward_cli.tui import looks
from cogward_cli.tui.activity import SHOWN_CALLS, RunView
from cogward_cli.tui.looks import QUIET, text
from cogward_proto.errors import RefusedError
from cogward_proto.timeline import Entry, TextFrame
from cogward_proto.tools import Json

_SHOWN_RUNS = 20


class Composer(TextArea):
    BINDINGS = [
        Binding("enter", "send", "Send"),
        Binding("ctrl+j,shift+enter", "new_line", "New line", show=False),
    ]

    class Sent(Message):
        def __init__(self, words: str) -> None:
            super().__init__()
            self.words = words

    def on_key(self, key: Key) -> None:
        """A priority binding would overtake the letters typed just before it."""
        if key.key == "enter":
            key.prevent_default().stop()
            self.action_send()

    def action_send(self) -> None:
        if self.text.strip():
            self.post_message(self.Sent(self.text))
            self.clear()

    def action_new_line(self) -> None:
        self.insert("\n")


class Conversation(VerticalScroll, can_focus=False):
    """A new one is made for each thread, so that whatever follows the old one's runs ends with it."""

    class News(Message):
        def __init__(self, view: RunView, news: Entry | TextFrame) -> None:
            super().__init__()
            self.view, self.news = view, news

    def __init__(self, client: Client, workspace: Json, thread: str | None) -> None:
        super().__init__()
        self._client, self.workspace, self.thread = client, workspace, thread
        self.runs: dict[str, RunView] = {}
        self._followed: set[str] = set()
        self._loaded = thread is None
        self._turn = asyncio.Lock()

    async def on_mount(self) -> None:
        if self.thread is None:
            folder = self.workspace["root"] or "this workspace's files"
            welcome = [
                text("What should the agents do?", "bold"),
                text(f"\nThey work on {folder}.", QUIET),
                text("Policy decides every call, and you are asked about the sensitive ones.", QUIET),
            ]
            await self.mount(Static(looks.lines(welcome), id="welcome"))

    @property
    def unfinished(self) -> list[RunView]:
        return [view for view in self.runs.values() if not view.ended]

    async def send(self, words: str) -> None:
        async with self._turn:  # A second message must find the thread that the first one made.
            where, message = (
                path("workspaces", self.workspace["id"], "runs"),
                {"input": words, "thread": self.thread},
            )
            run = await asyncio.to_thread(self._client.post, where, message)
            self.thread = run["thread_id"]
            self._follow(await self._view(run["id"]))
        self.anchor()

    async def catch_up(self) -> None:
        """Show the thread's past, once; then follow whatever runs in it, whoever started that."""
        async with self._turn:
            if self.thread is None:
                return
            if not self._loaded:
                where = path("threads", self.thread, "timeline")
                page = await asyncio.to_thread(self._client.get, where, limit=_SHOWN_RUNS)
                if page["next"]:
                    await self.mount(Static(text("Earlier: `cogward threads show`", QUIET), classes="remark"))
                with self.app.batch_update():
                    await self._show(msgspec.convert(page["items"], list[Entry]))
                self._loaded = True
                self.anchor()
            where = path("workspaces", self.workspace["id"], "runs")
            latest = await asyncio.to_thread(self._client.get, where, thread=self.thread, limit=_SHOWN_RUNS)
            for run in reversed(latest["items"]):
                self._follow(await self._view(run["id"]))

    async def _show(self, entries: list[Entry]) -> None:
        calls = [entry.call_id for entry in entries if entry.kind == "call"]
        ended = {entry.call_id for entry in entries if entry.kind == "result"}
        left_out = ended.intersection(calls[:-SHOWN_CALLS]) - {entry.run_id for entry in entries}
        for entry in entries:
            view = await self._view(str(entry.tree_id))
            if entry.call_id not in left_out:
                await view.add(entry)
            elif entry.kind == "call":
                await view.leave_out_a_call()

    async def close(self) -> None:
        async with self._turn:
            self.thread = None
            await self.remove()

    async def _view(self, run: str) -> RunView:
        if run not in self.runs:
            self.runs[run] = RunView(run)
            await self.remove_children("#welcome")
            await self.mount(self.runs[run])
        return self.runs[run]

    def _follow(self, view: RunView) -> None:
        if not view.ended and view.run not in self._followed:
            self._followed.add(view.run)
            self.run_worker(partial(self._relay, view), thread=True)

    def _relay(self, view: RunView) -> None:
        worker = get_current_worker()
        try:
            for news in frames(self._client, view.run, view.cursor):
                if worker.is_cancelled:
                    return
                if news is not None:
                    self.post_message(self.News(view, news))
        except RefusedError:
            # The next look at the thread says what is wrong, or follows it again.
            self._followed.discard(view.run)

    async def on_conversation_news(self, message: News) -> None:
        await message.view.add(message.news)
