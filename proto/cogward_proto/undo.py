"""Undoing the file changes of a run."""

from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.calls import Place
from cogward_proto.limits import MIB, limit
from cogward_proto.messages import Command, Message, Nothing
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import Effect, Tool

MAX_SAVED_FILE = limit("A file saved for undo", 16 * MIB, "bytes", "its change cannot be undone")
MAX_SAVED = limit("Copies saved for undo before one call", 256 * MIB, "bytes", "the rest cannot be undone")
MAX_UNDO_DIFFS = limit("Diffs in the plan of one undo", 4 * MIB, "characters", "later files have none")
MAX_WATCHED = limit("Files watched for undo around a command", 50_000, "files", "it cannot be undone")
MAX_UNDO_STORE = limit("Copies saved for undo on one executor", 2048 * MIB, "bytes", "the oldest are dropped")
UNDO_DAYS = limit("Age of copies saved for undo", 14, "days", "they are dropped")


class FileUndo(Message, frozen=True, kw_only=True):
    path: str
    action: Literal["restore", "delete"]
    # "changed" by someone else since; "unsaved" where no copy of it, or of all in it, could be kept; "undone" already.
    state: Literal["ready", "changed", "unsaved", "undone"]
    diff: str | None = None


class UndoPlan(Message, frozen=True, kw_only=True):
    files: list[FileUndo]
    cannot_undo: list[str]
    digest: str


class ConfirmUndo(Command, frozen=True, kw_only=True):
    digest: Annotated[str, Meta(max_length=64)]  # Of the plan that was reviewed.
    skip_changed: bool = False


class UndoRun(ConfirmUndo, frozen=True, kw_only=True):
    run: UUID


class PlanUndo(Command, frozen=True):
    place: Place
    run: UUID


class DropCopies(Command, frozen=True):
    """Of the caller's workspace."""

    runs: list[UUID]


PLAN_UNDO = Endpoint("executor.v1.undo.plan", PlanUndo, UndoPlan, address="shard", timeout=60)
DROP_COPIES = Endpoint("executor.v1.undo.drop", DropCopies, Nothing, ("runner",), "shard", repeatable=True)

UNDO_RUN = Tool(
    name="undo_run",
    description="Undo the file changes of a run.",
    owner="executor",
    effects=frozenset({Effect.WRITES_FILES}),
    arguments=UndoRun,
    audience="people",
    timeout=120,
)
