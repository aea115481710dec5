"""People's terminals. One lives in its workspace's executor, so it outlasts any connection."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from msgspec import Meta

from cogward_proto.calls import Place
from cogward_proto.limits import MIB, limit
from cogward_proto.messages import Command, Message, Nothing, Page
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import Effect, Tool

MAX_SCROLLBACK = limit("A terminal's scrollback", MIB, "bytes", "the oldest is dropped")
MAX_OWN_TERMINALS = limit("One person's terminals in one executor", 8, "terminals", "409")
MAX_TERMINALS = limit("Terminals in one executor", 128, "terminals", "409")

Cells = Annotated[int, Meta(ge=1, le=2000)]


class NewTerminal(Command, frozen=True):
    rows: Cells = 24
    columns: Cells = 80
    scratch: bool = False  # For admins: an empty folder instead of the workspace's files.


class Terminal(Message, frozen=True):
    id: UUID
    scratch: bool
    opened_at: datetime


class TerminalKeys(Message, frozen=True, tag="input"):
    text: str


class TerminalSize(Message, frozen=True, tag="resize"):
    rows: Cells
    columns: Cells


class TerminalExit(Message, frozen=True, tag="exit"):
    status: int | None
    reason: str | None


class TerminalInput(Command, frozen=True):
    terminal: UUID
    data: bytes = b""
    size: TerminalSize | None = None


class TerminalCursor(Command, frozen=True):
    terminal: UUID
    offset: int = 0


class TerminalOutput(Message, frozen=True):
    data: bytes
    offset: int  # Of the end of `data`.
    exit: TerminalExit | None


class TerminalScope(Command, frozen=True):
    scratch: bool
    uncovered: str | None = None  # Why only who may change the hidden paths can keep it.


OPEN_TERMINAL = Tool(
    name="open_terminal",
    description="Open a shell in the sandbox.",
    owner="executor",
    effects=frozenset({Effect.RUNS_COMMANDS, Effect.WRITES_FILES}),
    arguments=NewTerminal,
    audience="people",
)

LIST_TERMINALS = Endpoint(
    "executor.v1.terminal.list", Nothing, Page[Terminal], address="shard", repeatable=True
)
READ_TERMINAL = Endpoint(
    "executor.v1.terminal.read", TerminalCursor, TerminalOutput, address="shard", repeatable=True
)
WRITE_TERMINAL = Endpoint("executor.v1.terminal.write", TerminalInput, Nothing, address="shard")
CLOSE_TERMINAL = Endpoint("executor.v1.terminal.close", TerminalCursor, Nothing, address="shard")
# Refused once the caller may no longer have a terminal in their workspace.
CHECK_TERMINAL = Endpoint("registry.v1.terminal.check", TerminalScope, Place, ("executor",), timeout=5)
