"""Prints a run as it goes: what the orchestrator says on standard output, every other step on standard error."""

from uuid import UUID

import click
import msgspec

from cogward_cli.output import safe
from cogward_cli.runs import wording
from cogward_proto.timeline import Entry, TextFrame
from cogward_proto.tools import Json

_COLOURS = {"ALLOW": "green", "PROMPT": "yellow", "DENY": "red"}


class Transcript:
    def __init__(self, *, steps_to_stderr: bool = True, answer: bool = True, question: bool = False) -> None:
        self._err, self._answer, self._question = steps_to_stderr, answer, question
        self._streamed = ""  # What has been printed of the reply on its way.
        self._restarted = ""
        self._calls: dict[UUID | None, Entry] = {}
        self._depths: dict[UUID | None, int] = {}
        self._last_call: UUID | None = None

    def show(self, news: Entry | TextFrame) -> None:
        if isinstance(news, Entry):
            self._entry(news)
        elif self._answer and news.channel == "tokens" and news.run_id == news.tree_id:
            self._restarted = news.text if news.reset else self._restarted + news.text
            if not self._streamed.startswith(self._restarted):  # A new connection repeats the start.
                self._say(self._restarted)

    def _say(self, whole: str) -> None:
        if not whole.startswith(self._streamed):
            self.end_line()
            click.secho("(the reply starts again)", dim=True, err=True)
        click.echo(safe(whole[len(self._streamed) :]), nl=False)
        self._streamed = whole

    def end_line(self) -> None:
        if self._streamed and not self._streamed.endswith("\n"):
            click.echo()
        self._streamed = ""

    def _line(self, entry: Entry, mark: str, colour: str | None, text: str, aside: str = "") -> None:
        indent = "    " * self._depths.get(entry.run_id, 0)
        line = f"{indent}{click.style(mark, fg=colour, bold=True)} {safe(text)}"
        click.echo(
            line + (click.style(f"  {wording.one_line(aside, 200)}", dim=True) if aside else ""),
            err=self._err,
        )

    def _entry(self, entry: Entry) -> None:
        match entry.kind:
            case "input" if self._question:
                self._line(entry, f"{safe(entry.author)}:", "cyan", entry.text or "(forgotten)")
            case "reply":
                self._reply(entry)
            case "call":
                self._calls[entry.call_id] = entry
            case "decision":
                self._decision(entry)
            case "answer":
                colour = "green" if entry.status == "approved" else "red"
                self._line(entry, f"       {entry.status}", colour, f"by {entry.author}", entry.text or "")
            case "result" if entry.status not in ("denied", "rejected"):
                # The decision or the answer has said why.
                tool = "" if entry.call_id == self._last_call else f"{wording.one_line(entry.tool)}: "
                self._line(
                    entry,
                    "       ↳",
                    None if entry.status == "ok" else "red",
                    tool + wording.result_in_brief(entry),
                )
                self._last_call = None
            case "delegation":
                self._depths[entry.run_id] = self._depths.get(entry.parent_id, 0) + 1
                self._line(entry, f"{safe(entry.author)} takes:", "cyan", wording.one_line(entry.text or ""))
            case "note" if entry.text:
                self._line(entry, "note  ", "cyan", wording.one_line(entry.text, 200))

    def _reply(self, entry: Entry) -> None:
        if entry.run_id != entry.tree_id:
            if entry.text:
                self._line(entry, f"{safe(entry.author)}:", "cyan", wording.one_line(entry.text, 200))
        elif self._answer:
            self._say("(forgotten)" if entry.forgotten else entry.text or "")
            self.end_line()
        if entry.status == "truncated":
            self._line(
                entry, "note  ", "yellow", "the model reached its length limit, so this reply is cut short"
            )

    def _decision(self, entry: Entry) -> None:
        call, action = self._calls.get(entry.call_id), entry.decision or "DENY"
        what = (
            f"{wording.one_line(entry.tool)} {wording.arguments_in_brief(call.arguments if call else None)}"
        )
        why = f"{entry.rule}: {entry.reason}" if action == "DENY" else entry.rule or ""
        self._line(
            entry, action.ljust(6), _COLOURS[action], what.strip(), "approved" if entry.approval_id else why
        )
        self._last_call = entry.call_id


def show_past(entries: list[Json]) -> None:
    """A timeline that is the command's result, so all of it goes to standard output."""
    transcript = Transcript(steps_to_stderr=False, question=True)
    for entry in msgspec.convert(entries, list[Entry]):
        transcript.show(entry)
