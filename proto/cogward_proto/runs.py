"""Starting, reading, watching and cancelling runs."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.agents import Sampling
from cogward_proto.limits import MIB, limit
from cogward_proto.messages import Command, Line, Message, Nothing
from cogward_proto.run_events import Ending, RunKind
from cogward_proto.subjects import Endpoint, Topic
from cogward_proto.tools import Json

MAX_IDEMPOTENCY_KEY = limit("A run's `Idempotency-Key`", 255, "characters", "400")
MAX_INPUT = limit("A message to an agent", 2 * MIB, "characters", "400")
MAX_WAIT = limit("`?wait=` on a run", 3600, "seconds", "400")
MAX_QUEUED = limit("Queued runs in one workspace", 1000, "runs", "429")

Status = Literal["queued", "running", "waiting"] | Ending


class NewRun(Command, frozen=True):
    input: Annotated[str, Meta(min_length=1, max_length=MAX_INPUT)]
    thread: Line | None = None  # A name, made on first use, or a thread's id.


class StartRun(Command, frozen=True, kw_only=True):
    """The asker mints `run`, so that asking twice starts it once."""

    run: UUID
    input: str
    thread: str | None = None
    source: str = "api"
    untrusted: bool = False
    sampling: Sampling | None = None


class StartCall(Command, frozen=True, kw_only=True):
    """One recorded call with no model. Rules apply to a door's call; only boundaries to a person's."""

    run: UUID
    tool: str
    arguments: Json
    door: bool = False
    source: str = "api"
    untrusted: bool = False
    attachment: bytes | None = None


class RunRef(Message, frozen=True):
    run: UUID


class Spent(Message, frozen=True, kw_only=True):
    """Sums over a run tree. Tokens and cost are null where no model call reported them."""

    model_calls: int
    unreported_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    cost: float | None


class Run(Message, frozen=True, kw_only=True):
    id: UUID
    workspace_id: UUID
    workspace: str | None
    thread_id: UUID
    user_id: UUID
    kind: RunKind
    source: str
    status: Status
    input: str | None  # Its first 200 characters.
    output: str | None
    error: str | None
    usage: Spent
    created_at: datetime
    finished_at: datetime | None


class Thread(Message, frozen=True, kw_only=True):
    id: UUID
    workspace_id: UUID
    name: str | None
    title: str | None  # The start of its first message.
    runs: int
    created_at: datetime
    updated_at: datetime


class Live(Message, frozen=True, omit_defaults=True):
    """News of a run tree: text as it is produced or, with no text, a hint that events were committed."""

    tree: UUID
    run: UUID | None = None  # Whose reply this is; or the call whose output it is.
    channel: Literal["tokens", "stdout", "stderr"] = "tokens"
    step: int = 0
    offset: int = 0  # For tokens: where `text` goes in the reply. A retry starts again at 0.
    text: str | None = None


class Watching(Message, frozen=True):
    run: UUID
    new: bool  # It has missed what was told so far.


WATCH_RENEWAL = 3  # Seconds.

START_RUN = Endpoint("runner.v1.run.start", StartRun, Nothing, timeout=30, repeatable=True)
START_CALL = Endpoint("runner.v1.run.call", StartCall, Nothing, timeout=30, repeatable=True)
CANCEL_RUN = Endpoint("runner.v1.run.cancel", RunRef, Nothing, timeout=30, repeatable=True)
WAKE_RUN = Endpoint("runner.v1.run.wake", RunRef, Nothing, ("policy",))

LIVE = Topic("live.v1.run", Live, ("runner", "policy", "executor"), ("gateway",))  # WORKSPACE.TREE
RUN_SETTLED = Topic("live.v1.settled", RunRef, ("runner",), ("gateway",))
RUN_MOVED = Topic("live.v1.moved", RunRef, ("runner", "policy"), ("runner",))
RUN_WATCHED = Topic("live.v1.watched", Watching, ("gateway",), ("runner",))
