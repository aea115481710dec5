"""A run tree's steps, as people see them."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from cogward_proto.decisions import Action, Risk
from cogward_proto.messages import Message
from cogward_proto.run_events import Usage
from cogward_proto.tools import Json

EntryKind = Literal[
    "input", "reply", "call", "decision", "approval", "answer", "result", "delegation", "status", "note"
]


class Entry(Message, frozen=True, kw_only=True, omit_defaults=True):
    """One event. The entries of one call share `call_id`; a worker's have its own `run_id`."""

    id: int
    tree_id: UUID
    run_id: UUID
    kind: EntryKind
    at: datetime
    author: str
    forgotten: bool = False
    text: str | None = None
    status: str | None = None  # A run's state, a result's outcome, or an approval's answer.
    error: str | None = None
    call_id: UUID | None = None
    parent_id: UUID | None = None  # The run that delegated, or the call that brought this call.
    agent_id: UUID | None = None
    tool: str | None = None
    arguments: Json | str | None = None  # Text where the model's JSON is broken.
    decision: Action | None = None
    rule: str | None = None
    reason: str | None = None
    risk: Risk | None = None
    approval_id: UUID | None = None
    details: Json | None = None
    untrusted: bool = False
    model: str | None = None
    step: int | None = None
    usage: Usage | None = None
    cost: float | None = None
    ms: int | None = None


class EntryFrame(Message, frozen=True, tag="entry"):
    """`entry.id` is the cursor: reconnect with `?after=` that."""

    entry: Entry


class TextFrame(Message, frozen=True, tag="text"):
    """Text on its way. It is not stored; the entry that follows holds all of it."""

    tree_id: UUID
    run_id: UUID
    channel: Literal["tokens", "stdout", "stderr"]
    text: str
    reset: bool  # Replace what came before, rather than add to it.


class ChangeFrame(Message, frozen=True, tag="change"):
    """Something in the workspace changed outside a run. `id` is the cursor."""

    id: int
    event: str


class EndFrame(Message, frozen=True, tag="end"):
    pass


Frame = EntryFrame | TextFrame | ChangeFrame | EndFrame
