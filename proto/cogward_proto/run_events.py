"""The events of a run tree. Its stream is the root run's id; a child run's id is its `delegate` call's."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from cogward_proto.agents import Sampling
from cogward_proto.calls import Outcome
from cogward_proto.decisions import Action, Approver, Risk, Taint
from cogward_proto.messages import Event, Message, Text
from cogward_proto.subjects import Service
from cogward_proto.tools import Effect, Json

# "chat" has a model. "direct" is one call by a person; "door" is one call by an outside agent.
# "replay" has a model, and takes the results of its calls from another run's record.
RunKind = Literal["chat", "direct", "door", "replay"]
Ending = Literal["succeeded", "failed", "cancelled"]
Answer = Literal["approved", "rejected", "expired", "closed"]


class RunEvent(Event, frozen=True, kw_only=True):
    pass


class RunQueued(RunEvent, frozen=True, kw_only=True, tag="run.queued.v1"):
    thread: UUID
    user: UUID
    agent: UUID | None = None
    kind: RunKind = "chat"
    thread_name: str | None = None
    source: str = "api"
    untrusted: bool = False
    token: UUID | None = None  # The API token that started it; revoking that ends the run.
    sampling: Sampling | None = None  # What its sender asked of the orchestrator's model.
    content: Text | None = None


class RunClaimed(RunEvent, frozen=True, kw_only=True, tag="run.claimed.v1"):
    """Starts a lease epoch: it moves the stream's version, which every write checks."""

    runner: str


class RunReleased(RunEvent, frozen=True, kw_only=True, tag="run.released.v1"):
    pass


class RunParked(RunEvent, frozen=True, kw_only=True, tag="run.parked.v1"):
    pass


class RunFinished(RunEvent, frozen=True, kw_only=True, tag="run.finished.v1"):
    status: Ending
    replay: bool = False  # For the audit, whose record of a run is this event.
    content: Text | None = None  # The error.


class StepEvent(RunEvent, frozen=True, kw_only=True):
    run: UUID  # The root run or a child.


class Delegated(StepEvent, frozen=True, kw_only=True, tag="run.delegated.v1"):
    parent: UUID
    agent: UUID
    content: Text | None = None


class Usage(Message, frozen=True, omit_defaults=True):
    """`input_tokens` counts all of the prompt, of which the cached and cache-write tokens are parts."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    cache_write_tokens: int = 0


class Said(Message, frozen=True, omit_defaults=True):
    text: str


class ModelUsed(StepEvent, frozen=True, kw_only=True):
    """An event that counts as spend."""

    agent: UUID
    agent_name: str
    model: str
    ms: int
    usage: Usage | None = None  # None where the provider reported none.
    cost: float | None = None


class ModelReplied(ModelUsed, frozen=True, kw_only=True, tag="model.replied.v1"):
    step: int
    truncated: bool = False
    content: Said | None = None


class CallEvent(StepEvent, frozen=True, kw_only=True):
    call: UUID


class CallRequested(CallEvent, frozen=True, kw_only=True, tag="call.requested.v1"):
    tool: str
    exclusive: bool = False
    within: UUID | None = None  # The call whose result brought this one.
    content: Text | None = None  # The arguments, as written.


class AuditText(Message, frozen=True):
    arguments: Json | None  # Redacted.


class Start(Message, frozen=True, omit_defaults=True):
    """The one process that may run a call."""

    owner: Service
    process: str
    timeout: float


class CallDecided(CallEvent, frozen=True, kw_only=True, tag="call.decided.v1"):
    """With `start`, this also starts the call: there is no other way to."""

    tool: str
    action: Action
    rule: str
    reason: str
    agent: UUID | None = None
    risk: Risk | None = None
    boundary: bool = False
    effects: list[Effect] = []
    taint: Taint = "none"
    server: str | None = None
    original: str | None = None
    target: dict[str, str] = {}
    approval: UUID | None = None  # The answer that turned a PROMPT into this ALLOW.
    start: Start | None = None
    content: AuditText | None = None


class CallReset(CallEvent, frozen=True, kw_only=True, tag="call.reset.v1"):
    """The call is undecided again: it never began, its path is a link, or it is safe to repeat."""

    why: Literal["not_started", "relinked", "repeat"]
    content: Text | None = None  # The arguments that replace a link.


class Output(Message, frozen=True, omit_defaults=True):
    text: str
    details: Json = {}


class CallFinished(CallEvent, frozen=True, kw_only=True, tag="call.finished.v1"):
    tool: str
    outcome: Outcome
    ms: int = 0
    size: int = 0  # Of the output, in characters.
    untrusted: bool = False
    content: Output | None = None


class Reviewed(Message, frozen=True, omit_defaults=True):
    """What an approver sees. The digest is here because it could confirm a guess at erased text."""

    arguments: Json
    digest: str
    diff: str | None = None
    base: str | None = None


class ApprovalRequested(CallEvent, frozen=True, kw_only=True, tag="approval.requested.v1"):
    approval: UUID
    tool: str
    rule: str
    reason: str
    expires_at: datetime
    agent: UUID | None = None
    risk: Risk | None = None
    approvers: list[Approver] = []
    content: Reviewed | None = None


class ApprovalAnswered(CallEvent, frozen=True, kw_only=True, tag="approval.answered.v1"):
    approval: UUID
    answer: Answer
    by: UUID | None = None
    method: str = ""
    content: Text | None = None  # The approver's note, which the model gets.
