"""What the runner asks policy, and what it answers."""

from typing import Literal
from uuid import UUID

from cogward_proto.messages import Message
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import Effect, Json

Action = Literal["ALLOW", "PROMPT", "DENY"]
Risk = Literal["LOW", "MEDIUM", "HIGH", "CRITICAL"]
Approver = Literal["requester", "other", "team-lead", "admin"]
Taint = Literal["none", "history", "run"]


class Proposal(Message, frozen=True):
    call: UUID
    tool: str
    arguments: str  # JSON as the model wrote it, perhaps broken.
    approved: str | None = None  # The digest that a person approved.


class Decide(Message, frozen=True, kw_only=True):
    """The caller is the run's. With no agent it is a person's direct action."""

    revision: int
    calls: list[Proposal]
    taint: Taint = "none"
    chain: list[UUID] = []  # The agents that delegated down to this one.


class Decision(Message, frozen=True, kw_only=True, omit_defaults=True):
    """All but `arguments`, `detail` and `digest` enter the log for good, so they hold no free text."""

    action: Action
    rule: str
    reason: str
    risk: Risk | None = None
    boundary: bool = False  # No rule or person could have changed it.
    approvers: list[Approver] = []  # One person must meet them all.
    effects: list[Effect] = []
    arguments: Json | None = None  # Checked and in their one spelling: these are what runs.
    detail: str = ""  # For the model; may quote the arguments.
    digest: str = ""


class Decisions(Message, frozen=True):
    revision: int  # Of the definitions that policy read.
    decisions: list[Decision]


class ListBarredTools(Message, frozen=True):
    revision: int
    agent: UUID


class BarredTools(Message, frozen=True):
    names: list[str]  # Of the agent's tools, those whose every call would be denied.


LIST_BARRED = Endpoint(
    "policy.v1.tool.barred", ListBarredTools, BarredTools, ("runner",), timeout=5, repeatable=True
)
DECIDE = Endpoint("policy.v1.call.decide", Decide, Decisions, ("runner",), timeout=30, repeatable=True)
