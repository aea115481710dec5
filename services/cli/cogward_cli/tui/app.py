"""The screen as a whole: the header, the threads and agents, the conversation, and what the keys do."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, HorizontalGroup, Vertical
from textual.widgets import Footer, OptionList, Static

from cogward_cli.client import Client, path
from cogward_cli.output import safe, when
from cogward_cli.runs import asking, wording
from cogward_cli.tui import looks
from cogward_cli.tui.conversation import Composer, Conversation
from cogward_cli.tui.dialogs import Choice, PermissionDialog, Picker, Verdict
from cogward_cli.tui.looks import QUIET, text
from cogward_proto.errors import RefusedError
from cogward_proto.timeline import Entry
from cogward_proto.tools import Json

_LOOK_EVERY = 2
_STATES = {
    "running": ("● Working", "$primary"),
    "waiting": ("◆ Waiting for an approval", "$warning"),
    "queued": ("○ Queued", QUIET),
}


def _thread_choice(thread: Json) -> Choice:
    detail = f"{when(thread['updated_at'])[5:]} · {wording.counted(thread['runs'], 'run')}"
    return Choice(thread["id"], thread["name"] or thread["title"] or "(untitled)", detail)


class Workbench(App[None]):
    TITLE = "Cogward"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "Composer"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]
    BINDINGS = [
        Binding("ctrl+s", "stop", "Stop"),
        Binding("ctrl+r", "review", "Approvals"),
        Binding("ctrl+n", "new_thread", "New"),
        Binding("ctrl+t", "pick_thread", "Threads"),
        Binding("ctrl+o", "pick_workspace", "Workspaces"),
        Binding("ctrl+q", "quit", "Quit", priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]

    def __init__(self, client: Client, workspace: Json) -> None:
        super().__init__()
        self._client = client
        self.conversation = Conversation(client, workspace, None)
        self._pending: list[Json] = []
        self._offered: set[str] = set()  # A dialog opens by itself once; after "later", only on request.
        self._thread_choices: list[Choice] = []
        self._problem: str | None = None
        self._changed = asyncio.Event()
        self._header, self._agents, self._state = Static(id="where"), Static(id="agents"), Static(id="state")
        self._threads = OptionList(id="threads", compact=True)
        self._inbox, self._main = Static(id="inbox"), Vertical(id="main")
        self._composer = Composer(placeholder="Give the orchestrator a task…", highlight_cursor_line=False)

    def compose(self) -> ComposeResult:
        yield HorizontalGroup(self._header, self._inbox, id="header")
        with Horizontal():
            with Vertical(id="sidebar"):
                yield Static(looks.heading("Agents"), classes="heading")
                yield self._agents
                yield Static(looks.heading("Threads"), classes="heading")
                yield self._threads
            with self._main:
                yield from (self.conversation, self._state, self._composer)
        yield Footer(compact=False)

    def on_mount(self) -> None:
        self.register_theme(looks.THEME)
        self.theme = looks.THEME.name
        self._draw_state()
        self.run_worker(self._keep_looking())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:  # noqa: ARG002
        return len(self.screen_stack) == 1 or action in ("quit", "focus_next", "focus_previous")

    async def _keep_looking(self) -> None:
        while True:
            self._changed.clear()
            try:
                await self._look(self.conversation)
                self._problem = None
            except RefusedError as error:
                self._problem = error.message
            self._draw_state()
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_EVERY):
                    await self._changed.wait()

    async def _list(self, where: str, **params: object) -> list[Json]:
        page: dict[str, list[Json]] = await asyncio.to_thread(self._client.get, where, **params)
        return page["items"]

    async def _look(self, conversation: Conversation) -> None:
        where = path("workspaces", conversation.workspace["id"])
        self._pending, threads, agents = await asyncio.gather(
            self._list("/approvals", status="pending"),
            self._list(f"{where}/threads"),
            self._list(f"{where}/agents"),
        )
        if conversation is not self.conversation:
            return
        self._draw_sidebar(threads, agents)
        await conversation.catch_up()
        self._offer_approvals()

    def _draw_sidebar(self, threads: list[Json], agents: list[Json]) -> None:
        choices = list(map(_thread_choice, threads))
        if choices != self._thread_choices:
            self._thread_choices = choices
            self._threads.set_options(choice.option() for choice in choices)
        if not self._threads.has_focus:
            ids = [choice.id for choice in choices]
            self._threads.highlighted = (
                ids.index(self.conversation.thread) if self.conversation.thread in ids else None
            )
        self._agents.update(looks.lines([text(a["name"]) + text(f"  {a['model']}", QUIET) for a in agents]))

    def _draw_state(self) -> None:
        workspace, unfinished = self.conversation.workspace, self.conversation.unfinished
        self._header.update(
            text("◈ Cogward  ", "bold $primary")
            + text(workspace["name"], "bold")
            + text(f"  {workspace['root'] or ''}", QUIET)
        )
        waiting = sum(approval["may_answer"] for approval in self._pending)
        self._inbox.update(
            text(f"◆ {wording.counted(waiting, 'approval')}" if waiting else "", "bold $warning")
        )
        state = text(*_STATES[unfinished[0].status]) if unfinished else text("")
        more = text(f" · {len(unfinished) - 1} more queued" if len(unfinished) > 1 else "", QUIET)
        self._state.update(text(f"✗ {self._problem}", "$error") if self._problem else state + more)

    def on_conversation_news(self, message: Conversation.News) -> None:
        if isinstance(message.news, Entry) and message.news.kind in ("status", "approval", "answer"):
            self._draw_state()
            self._changed.set()

    def _offer_approvals(self) -> None:
        if isinstance(self.screen, PermissionDialog):
            if self.screen.approval["id"] not in {approval["id"] for approval in self._pending}:
                self.screen.dismiss()
        elif len(self.screen_stack) == 1:
            ours = (a for a in self._pending if a["may_answer"] and a["run_id"] in self.conversation.runs)
            if approval := next((a for a in ours if a["id"] not in self._offered), None):
                self._ask(approval)

    def _ask(self, approval: Json) -> None:
        self._offered.add(approval["id"])
        self.push_screen(PermissionDialog(approval), partial(self._answered, approval))

    def _answered(self, approval: Json, verdict: Verdict | None) -> None:
        if verdict:
            self._do(asyncio.to_thread(asking.answer, self._client, approval, *verdict))

    def _do(self, work: Awaitable[object]) -> None:
        async def do() -> None:
            try:
                await work
            except RefusedError as error:
                self.notify(safe(error.message), severity="error", markup=False)
            self._changed.set()

        self.run_worker(do())

    def on_composer_sent(self, sent: Composer.Sent) -> None:
        async def send() -> None:
            try:
                await self.conversation.send(sent.words)
            except RefusedError:
                self._composer.insert(sent.words, (0, 0))  # What was typed is not lost.
                raise

        self._do(send())

    async def _open(self, workspace: Json, thread: str | None) -> None:
        old, self.conversation = self.conversation, Conversation(self._client, workspace, thread)
        await old.close()
        await self._main.mount(self.conversation, before=0)
        self._composer.focus()
        self._draw_state()
        self._changed.set()

    @on(OptionList.OptionSelected, "#threads")
    async def _thread_selected(self, selected: OptionList.OptionSelected) -> None:
        await self._open(self.conversation.workspace, selected.option_id)

    async def action_new_thread(self) -> None:
        await self._open(self.conversation.workspace, None)

    def action_pick_thread(self) -> None:
        async def pick(workspace: Json) -> None:
            threads = await self._list(path("workspaces", workspace["id"], "threads"), limit=500)
            if thread := await self.push_screen_wait(Picker("Threads", list(map(_thread_choice, threads)))):
                await self._open(workspace, thread)

        self._do(pick(self.conversation.workspace))

    def action_pick_workspace(self) -> None:
        async def pick() -> None:
            found = {
                w["id"]: w for w in await asyncio.to_thread(list[Json], self._client.items("/workspaces"))
            }
            choices = [
                Choice(w["id"], w["name"], w["description"] or w["root"] or "files kept by the server")
                for w in found.values()
            ]
            if chosen := await self.push_screen_wait(Picker("Workspaces", choices)):
                await self._open(found[chosen], None)

        self._do(pick())

    def action_review(self) -> None:
        async def pick(pending: dict[str, Json]) -> None:
            choices = [
                Choice(
                    a["id"], f"{a['tool']} in {a['workspace']}", wording.arguments_in_brief(a["arguments"])
                )
                for a in pending.values()
            ]
            if (
                chosen := choices[0].id
                if len(choices) == 1
                else await self.push_screen_wait(Picker("Approvals", choices))
            ):
                self._ask(pending[chosen])

        if self._pending:
            self._do(pick({approval["id"]: approval for approval in self._pending}))
        else:
            self.notify("Nothing waits for an approval.")

    def action_stop(self) -> None:
        for view in self.conversation.unfinished[:1]:
            self._do(asyncio.to_thread(self._client.post, path("runs", view.run, "cancel")))

    def action_page(self, direction: int) -> None:
        (self.conversation.scroll_page_down if direction > 0 else self.conversation.scroll_page_up)(
            animate=False
        )
