"""A person's answer to a PROMPT."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.decisions import Approver, Risk
from cogward_proto.messages import MAX_REMARK, Command, Message, Nothing
from cogward_proto.run_events import Answer
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import Json

ApprovalStatus = Literal["pending"] | Answer


class Approval(Message, frozen=True, kw_only=True):
    id: UUID
    run_id: UUID
    call_id: UUID
    workspace_id: UUID
    workspace: str | None
    agent: str | None
    requested_by: str | None
    status: ApprovalStatus
    tool: str
    arguments: Json | None  # Null once forgotten, like `digest` and `diff`.
    digest: str | None
    diff: str | None
    rule: str
    reason: str
    risk: Risk | None
    approvers: list[Approver]
    may_answer: bool  # Whether the reader may.
    created_at: datetime
    expires_at: datetime
    answered_by: str | None


class Verdict(Command, frozen=True):
    allow: bool
    digest: str
    note: Annotated[str, Meta(max_length=MAX_REMARK)] = ""


class AnswerApproval(Command, frozen=True):
    approval: UUID
    verdict: Verdict


ANSWER_APPROVAL = Endpoint("policy.v1.approval.answer", AnswerApproval, Nothing, repeatable=True)
