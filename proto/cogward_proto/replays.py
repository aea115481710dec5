"""Replays: recorded runs done again by another model or role, with every tool result taken from the record."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.calls import Outcome
from cogward_proto.context import Recollection
from cogward_proto.limits import limit
from cogward_proto.messages import Command, Line, Message, Nothing, Prose, Text
from cogward_proto.run_events import StepEvent, Usage
from cogward_proto.runs import Spent
from cogward_proto.subjects import Endpoint

MAX_REPLAYED = limit("Runs in one replay", 200, "runs", "400")
MAX_REPLAYING = limit("Unfinished runs of replays in one workspace", 400, "runs", "429")
MAX_COMPARED = limit("A tool's result in a replay's comparison", 2000, "characters", "cut")

# "same" answered after all of the original's calls, and "fewer" after only some. "parted" made a call that the
# record lacks.
Verdict = Literal["queued", "running", "same", "fewer", "parted", "failed", "cancelled"]


class Effort(Spent, frozen=True, kw_only=True):
    """One agent's own work, without that of its workers. Tools take no time in a replay, so theirs is left out."""

    unpriced_calls: int  # `cost` leaves them out.
    model_ms: int
    tool_calls: int


class Original(Message, frozen=True, kw_only=True):
    """One agent's run in a recorded tree."""

    tree_id: UUID
    run_id: UUID  # The tree's id, or that of the call that delegated.
    agent: str
    model: str
    answer_entry: int | None  # Null if it gave no answer.
    effort: Effort


class ReplayBegun(StepEvent, frozen=True, kw_only=True, tag="run.replaying.v1"):
    """The second event of a run of the kind "replay". The run's thread is the replay's id."""

    original: Original
    model: str
    new_role: bool = False
    lost_tools: list[str] = []  # The original used them, and the agent no longer has them.
    content: Text | None = None  # The new role.


class CallReplayed(StepEvent, frozen=True, kw_only=True, tag="call.replayed.v1"):
    """It is no CallEvent, so nothing can decide it, start it or take it for a call that was made."""

    tool: str
    recorded: UUID | None = None  # The original's call whose result answers it. With none, the two part here.
    reordered: bool = False  # The original made that call before or after other changes.
    content: Text | None = None  # The arguments, as written.


class NewReplay(Command, frozen=True, kw_only=True):
    """Give `runs` or `last`. What is left out stays as each original had it."""

    runs: Annotated[list[UUID], Meta(max_length=MAX_REPLAYED)] = []
    last: Annotated[int, Meta(ge=1, le=MAX_REPLAYED)] | None = None
    agent: Line | None = None  # Whose part to replay; by default the orchestrator's.
    model: Line | None = None
    role: Prose | None = None


class StartReplay(Command, frozen=True):
    """The asker mints `replay`, so that asking twice starts it once."""

    replay: UUID
    asked: NewReplay


class ReplayRef(Command, frozen=True):
    replay: UUID


class PastReader(Command, frozen=True):
    agent: UUID
    versions: dict[str, int]


class ReplayedRun(Message, frozen=True, kw_only=True):
    id: UUID
    replay_id: UUID
    input: str | None  # Its first 200 characters; null once forgotten.
    original: Original
    model: str
    effort: Effort
    verdict: Verdict
    matched_calls: int  # How many of the original's calls it made too.
    parted_on: str | None  # The tool of the first call that the record lacks.
    same_answer: bool | None  # Word for word; null unless both answered.
    error: str | None


class Replay(Message, frozen=True, kw_only=True):
    id: UUID
    user_id: UUID
    agent: str
    models: list[str]
    new_role: bool
    status: Literal["running", "ended"]
    created_at: datetime
    total: int
    verdicts: dict[Verdict, int]
    same_answers: int
    # These two cover only the runs that both sides answered, since one that stops early would look cheap.
    compared: int
    original: Effort
    replayed: Effort
    spent: Effort  # By all of the replay's runs.
    runs: list[ReplayedRun] = []  # Empty in a list of replays.


class ComparedCall(Message, frozen=True, kw_only=True):
    tool: str
    arguments: str | None  # Null once forgotten.
    recorded: UUID | None  # The original's call, on both sides. Null where the record lacks it.
    shared: bool  # The other side made it too.
    reordered: bool = False
    outcome: Outcome | None = None
    result: str | None = None  # Its start.


class ComparedStep(Message, frozen=True, kw_only=True):
    step: int
    text: str | None
    ms: int
    usage: Usage | None
    cost: float | None
    calls: list[ComparedCall]


class Comparison(Message, frozen=True, kw_only=True):
    run: ReplayedRun
    task: str | None
    role: str | None  # The new role, if there is one.
    original: list[ComparedStep]
    replayed: list[ComparedStep]
    caveats: list[str]  # What the original had and the replay did not.


START_REPLAY = Endpoint("runner.v1.replay.start", StartReplay, Nothing, timeout=60, repeatable=True)
RECALL_PAST = Endpoint("context.v1.memory.past", PastReader, Recollection, ("runner",), timeout=120)
CANCEL_REPLAY = Endpoint("runner.v1.replay.cancel", ReplayRef, Nothing, timeout=60, repeatable=True)
