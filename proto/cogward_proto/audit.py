"""The audit: records derived from the log, and the checkpoints that prove it."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.calls import Outcome
from cogward_proto.decisions import Action, Risk
from cogward_proto.limits import limit
from cogward_proto.messages import Command, Event, Line, Message, Nothing
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import Json

MAX_CHECKPOINTS = limit("Checkpoints given to verify the live log", 20_000, "checkpoints", "400")

AuditKind = Literal["call", "run", "change"]
Hex32 = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$(?!\n)")]


class Checkpoint(Message, frozen=True):
    """An Ed25519 signature on the chain's head after `position` events."""

    position: Annotated[int, Meta(ge=0, le=2**62)]
    head: Hex32
    at: Line
    key: Hex32
    signature: Annotated[str, Meta(pattern=r"^[0-9a-f]{128}$(?!\n)")]


class Party(Message, frozen=True):
    id: UUID
    name: str | None


class PolicyDecision(Message, frozen=True):
    action: Action
    reason: str
    rule_matched: str
    risk: Risk | None


class PermissionEvent(Message, frozen=True, omit_defaults=True):
    event: str  # "requested", or the answer.
    timestamp: str
    approval_id: UUID
    risk: Risk | None = None
    by: Party | None = None
    method: str = ""


class ExecutionResult(Message, frozen=True):
    success: bool
    outcome: Outcome
    started: bool
    duration: float
    output_size: int  # In characters. The output itself belongs to the conversation.


class TimeoutEvent(Message, frozen=True):
    timeout: float
    duration: float


class AuditRecord(Message, frozen=True, kw_only=True):
    """A call that has its result, a run that has ended, or a change. The first seven fields are Cognis's."""

    run_id: UUID | None = None
    timestamp: str
    tool_name: str | None = None
    policy_decision: PolicyDecision | None = None
    permission_events: list[PermissionEvent] = []
    execution_result: ExecutionResult | None = None
    timeout_events: list[TimeoutEvent] = []
    id: int
    kind: AuditKind
    event: str
    actor: Party | None  # The person who acted, or for whom an agent did.
    agent: Party | None = None
    workspace: Party | None
    call_id: UUID | None = None  # For a change: the call that an agent made it with.
    server: str | None = None
    arguments: Json | None = None
    erased: bool = False
    details: Json = {}


class AuditFilter(Command, frozen=True, kw_only=True, omit_defaults=True):
    workspace: UUID | None = None
    run: UUID | None = None
    actor: UUID | None = None
    kind: AuditKind | None = None
    tool: str | None = None
    decision: Action | None = None
    since: datetime | None = None
    until: datetime | None = None


class Verification(Message, frozen=True, kw_only=True):
    ok: bool
    events: int
    checkpoints: int
    key: str | None
    problem: str | None = None  # Names the first bad record.


class Verify(Command, frozen=True):
    """Checkpoints kept elsewhere, to check besides the server's own copies."""

    checkpoints: Annotated[list[Checkpoint], Meta(max_length=MAX_CHECKPOINTS)] = []


class EraseAuditText(Command, frozen=True):
    call: UUID


class AuditTextErased(Event, frozen=True, kw_only=True, tag="audit.erased.v1"):
    run: UUID
    call: UUID


SIGN_CHECKPOINT = Endpoint("policy.v1.audit.sign", Nothing, Checkpoint, timeout=120)
VERIFY_LOG = Endpoint("policy.v1.audit.verify", Verify, Verification, timeout=3600)
ERASE_AUDIT_TEXT = Endpoint("policy.v1.audit.erase", EraseAuditText, Nothing, timeout=600)
