"""The activity stream: a run's messages, and its calls, which open to show everything about them."""

from itertools import islice
from uuid import UUID

from textual.binding import Binding
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from cogward_cli.runs import wording
from cogward_cli.tui import looks, results
from cogward_cli.tui.looks import QUIET, text
from cogward_cli.tui.said import Said
from cogward_proto.timeline import Entry, TextFrame

_VERDICTS = {"ALLOW": "$success", "PROMPT": "$warning", "DENY": "$error"}
_ENDINGS = {
    "succeeded": ("✓ Done", QUIET),
    "failed": ("✗ Failed", "$error"),
    "cancelled": ("■ Stopped", "$warning"),
}
_MOST_LIVE_OUTPUT = 2000
SHOWN_CALLS = 100  # Each widget slows every later layout.


class CallView(Static, can_focus=True):
    BINDINGS = [Binding("enter,space", "toggle_details", "Details")]

    def __init__(self, call: Entry) -> None:
        super().__init__(markup=False)
        self._entries: dict[str, Entry] = {call.kind: call}  # The latest of each kind.
        self._output = ""
        self._open = False
        self._draw()

    def add(self, news: Entry | TextFrame) -> None:
        if isinstance(news, Entry):
            self._entries[news.kind] = news
        else:
            self._output = (self._output + news.text)[-_MOST_LIVE_OUTPUT:]
        self._draw()

    @property
    def is_spare(self) -> bool:
        """Whether it has ended, and nobody is looking at it."""
        return "result" in self._entries and not (self._open or self.has_focus)

    def action_toggle_details(self) -> None:
        self._open = not self._open
        self.set_class(self._open, "open")
        self._draw()

    def on_click(self) -> None:
        if not self.screen.get_selected_text():
            self.action_toggle_details()

    def _draw(self) -> None:
        call, decision = self._entries["call"], self._entries.get("decision")
        action = decision.decision if decision and decision.decision else ""
        title = Content.assemble(
            text("▾ " if self._open else "▸ ", QUIET),
            text(f"{action or '…':<7}", f"bold {_VERDICTS.get(action, QUIET)}"),
            text(wording.one_line(call.tool), "bold"),
            text(f"  {'' if self._open else wording.arguments_in_brief(call.arguments)}", QUIET),
        )
        self.update(
            looks.lines([title, *(self._details() if self._open else [text(" " * 9) + self._outcome()])])
        )

    def _outcome(self) -> Content:
        decision, answer, result = map(self._entries.get, ("decision", "answer", "result"))
        if decision and decision.decision == "DENY":
            return text(wording.one_line(f"{decision.rule}: {decision.reason}", 200), "$error")
        if answer and answer.status != "approved":
            return text(wording.one_line(f"{answer.status} by {answer.author} {answer.text or ''}"), "$error")
        by = text(f"approved by {answer.author} · ", QUIET) if answer else Content()
        if result:
            return by + text(wording.result_in_brief(result), QUIET if result.status == "ok" else "$error")
        if "approval" in self._entries and not answer:
            return text("waits for an approval", "$warning")
        return by + text(wording.one_line(self._output.rstrip().rpartition("\n")[2]) or "running…", QUIET)

    def _details(self) -> list[Content]:
        call, decision, answer, result = map(self._entries.get, ("call", "decision", "answer", "result"))
        arguments = call.arguments if call else None
        sections = {
            "Arguments": looks.fields(arguments) if isinstance(arguments, dict) else text(arguments or "")
        }
        if decision:
            why = {"rule": decision.rule, "reason": decision.reason, "risk": decision.risk}
            why["answer"] = f"{answer.status} by {answer.author}" if answer else None
            sections["Decision"] = looks.fields({name: value for name, value in why.items() if value})
        if result:
            title = f"Result · {result.status} · {wording.duration(result.ms or 0)}"
            sections[title] = results.laid_out(
                "(forgotten)" if result.forgotten else result.text or result.error or ""
            )
            sections["Details"] = looks.fields(result.details or {})
        else:
            sections["Output"] = text(self._output)
        return [
            part for name, body in sections.items() if body for part in (Content(), looks.heading(name), body)
        ]


class RunView(VerticalGroup):
    """One run tree. A worker's steps sit inside its delegation, however they interleave with others."""

    def __init__(self, run: str) -> None:
        super().__init__()
        self.run, self.status, self.cursor = run, "queued", 0
        self._calls: dict[UUID | None, CallView] = {}
        self._branches: dict[UUID | None, VerticalGroup] = {}
        self._drafts: dict[UUID, Said] = {}
        self._asked, self._remark = Static(classes="asked"), Static(classes="remark")
        self._replies = self._tokens = self._left_out = 0

    @property
    def ended(self) -> bool:
        return self.status in _ENDINGS

    async def add(self, news: Entry | TextFrame) -> None:
        if isinstance(news, TextFrame):
            await self._stream(news)
            return
        self.cursor = news.id
        said = "(forgotten)" if news.forgotten else news.text or ""
        match news.kind:
            case "input":
                self._asked.update(looks.lines([text(news.author, "bold $primary"), text(said.strip())]))
                await self.mount(self._asked)
            case "reply":
                await self._reply(news, said)
            case "call":
                await self._call(news)
            case "delegation":
                await self._delegate(news)
            case "status":
                await self._move(news)
            case "note" if said:
                await self._home(news.run_id).mount(Static(text(said, QUIET), classes="remark"))
            case _ if news.call_id in self._calls:
                self._calls[news.call_id].add(news)

    async def leave_out_a_call(self) -> None:
        self._left_out += 1
        earlier = wording.counted(self._left_out, "earlier call")
        self._remark.update(text(f"{earlier}: `cogward runs show {self.run}`", QUIET))
        if self._left_out == 1:
            await self.mount(self._remark, after=self._asked)

    async def _call(self, entry: Entry) -> None:
        self._calls[entry.call_id] = CallView(entry)
        await self._home(entry.run_id).mount(self._calls[entry.call_id])
        spare = (call for call, view in self._calls.items() if view.is_spare and call not in self._branches)
        for call in list(islice(spare, max(len(self._calls) - SHOWN_CALLS, 0))):
            await self._calls.pop(call).remove()
            await self.leave_out_a_call()

    def _home(self, run: UUID | None) -> Widget:
        return self._branches.get(run, self)

    async def _delegate(self, entry: Entry) -> None:
        self._branches[entry.run_id] = VerticalGroup(
            Static(text(entry.author, "bold $primary")), classes="worker"
        )
        await self._home(entry.parent_id).mount(
            self._branches[entry.run_id], after=self._calls.get(entry.run_id)
        )

    async def _draft(self, run: UUID) -> Said:
        if run not in self._drafts:
            self._drafts[run] = Said()
            await self._home(run).mount(self._drafts[run])
        return self._drafts[run]

    async def _stream(self, frame: TextFrame) -> None:
        if frame.channel == "tokens":
            draft = await self._draft(frame.run_id)
            draft.grow(frame.text if frame.reset else draft.words + frame.text)
        elif frame.run_id in self._calls:
            self._calls[frame.run_id].add(frame)

    async def _reply(self, entry: Entry, said: str) -> None:
        self._replies += 1
        self._tokens += entry.usage.input_tokens + entry.usage.output_tokens if entry.usage else 0
        cut = text(
            "\n(cut short at the model's length limit)" if entry.status == "truncated" else "", "$warning"
        )
        if said.strip() or cut or entry.run_id in self._drafts:
            await (await self._draft(entry.run_id)).finish(said, cut)
            del self._drafts[entry.run_id]

    async def _move(self, entry: Entry) -> None:
        self.status = entry.status or self.status
        if self.ended:
            words, style = _ENDINGS[self.status]
            error = f": {entry.error}" if entry.error and self.status == "failed" else ""
            tokens = f" · {self._tokens:,} tokens" if self._tokens else ""
            spent = text(f" · {wording.counted(self._replies, 'model call')}{tokens}", QUIET)
            await self.mount(Static(text(words + error, style) + spent, classes="remark"))
