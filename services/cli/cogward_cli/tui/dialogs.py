"""The permission dialog, and the list that workspaces and threads are picked from."""

from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, Static
from textual.widgets.option_list import Option

from cogward_cli.runs import wording
from cogward_cli.tui import looks
from cogward_cli.tui.looks import QUIET, text
from cogward_proto.tools import Json

_FRAME_ROWS = 11  # All of the dialog but its scrolling part.
_RISKS = {"LOW": "$success", "HIGH": "$error", "CRITICAL": "$error"}


class Verdict(NamedTuple):
    allow: bool
    note: str


class PermissionDialog(ModalScreen[Verdict]):
    """It may open while someone is typing, so no letter and no Enter answers it: those go to the note."""

    AUTO_FOCUS = "Input"
    BINDINGS = [
        Binding("ctrl+y", "answer(True)"),
        Binding("ctrl+n", "answer(False)"),
        Binding("escape", "dismiss"),
        Binding("up", "scroll(-1)"),
        Binding("down", "scroll(1)"),
        Binding("pageup", "scroll(-10)"),
        Binding("pagedown", "scroll(10)"),
    ]

    def __init__(self, approval: Json) -> None:
        super().__init__()
        self.approval = approval

    def compose(self) -> ComposeResult:
        approval, facts = self.approval, wording.approval_facts(self.approval)
        badge = text(
            f" {facts.pop('Risk').upper()}{' RISK' if approval['risk'] else ''} ",
            f"bold $background on {_RISKS.get(approval['risk'], '$warning')}",
        )
        with VerticalGroup(classes="dialog", id="permission"):
            yield Static(text(f"Allow {wording.one_line(approval['tool'])}?  ", "bold") + badge)
            with VerticalScroll(can_focus=False):
                yield Static(looks.fields(facts))
                # The diff comes first, as a write's arguments only repeat it.
                if approval["diff"]:
                    yield Static(looks.lines([looks.heading("Changes"), looks.diff(approval["diff"])]))
                yield Static(
                    looks.lines([looks.heading("Arguments"), looks.fields(approval["arguments"] or {})])
                )
            yield Input(placeholder="A note for the agent (optional)", max_length=2000, compact=True)
            with HorizontalGroup():
                yield Button("Later  esc", id="later", compact=True)
                yield Button("Reject  ^n", id="reject", compact=True, disabled=not approval["may_answer"])
                yield Button("Approve  ^y", id="approve", compact=True, disabled=not approval["may_answer"])

    def on_resize(self) -> None:
        self.query_one(VerticalScroll).styles.max_height = max(self.size.height - _FRAME_ROWS, 3)

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)

    def action_answer(self, allow: bool) -> None:
        if self.approval["may_answer"]:
            self.dismiss(Verdict(allow, self.query_one(Input).value))

    def on_button_pressed(self, pressed: Button.Pressed) -> None:
        if pressed.button.id == "later":
            self.dismiss()
        else:
            self.action_answer(pressed.button.id == "approve")


class Choice(NamedTuple):
    id: str
    title: str
    detail: str

    def option(self) -> Option:
        return Option(
            looks.lines([text(wording.one_line(self.title)), text(wording.one_line(self.detail), QUIET)]),
            self.id,
        )


class Picker(ModalScreen[str]):
    AUTO_FOCUS = "Input"
    BINDINGS = [Binding("escape", "dismiss"), Binding("up", "move(False)"), Binding("down", "move(True)")]

    def __init__(self, title: str, choices: list[Choice]) -> None:
        super().__init__()
        self._title, self._choices = title, choices

    def compose(self) -> ComposeResult:
        with VerticalGroup(classes="dialog", id="picker"):
            yield Static(text(self._title, "bold"))
            yield Input(placeholder="Type to filter", compact=True)
            yield OptionList(compact=True)

    def on_mount(self) -> None:
        self._filter()

    @on(Input.Changed)
    def _filter(self) -> None:
        words = self.query_one(Input).value.lower()
        options = self.query_one(OptionList)
        options.set_options(c.option() for c in self._choices if words in f"{c.title} {c.detail}".lower())
        options.action_first()

    def action_move(self, down: bool) -> None:
        options = self.query_one(OptionList)
        (options.action_cursor_down if down else options.action_cursor_up)()

    def on_input_submitted(self) -> None:
        self.query_one(OptionList).action_select()

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        selected.stop()
        self.dismiss(selected.option_id)
