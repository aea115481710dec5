"""Policies: the file that people write, and its versions."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from cogward_proto.decisions import Action, Approver, Risk
from cogward_proto.limits import MIB, limit
from cogward_proto.messages import MAX_REMARK, Command, Event, Line, Message, Text
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import Effect

MAX_POLICY = limit("A policy", MIB, "characters", "refused")
MAX_RULES = limit("Rules in a policy", 2000, "rules", "refused")
MAX_TERMS = limit("Keys and values in a policy, with aliases written out", 30_000, "values", "refused")
MAX_LISTED_PATHS = limit("Paths in one argument of a call", 1000, "paths", "the call is denied")
MAX_CONDITION = limit("One glob, regex or value in a rule", 2000, "characters", "refused")

# Kept as it was typed, so that `1.10` can meet both the text "1.10" and the number 1.1.
Scalar = Annotated[str, Meta(extra_json_schema={"type": ["string", "number", "boolean"]})]
PolicyText = Annotated[str, Meta(max_length=MAX_POLICY)]
PolicySource = Literal["default", "file", "api"]


class ArgumentTest(Command, frozen=True, kw_only=True, omit_defaults=True):
    """Every key that is given must hold. A list under a key offers alternatives."""

    folder: Scalar | list[Scalar] | None = None
    glob: Scalar | list[Scalar] | None = None
    regex: Scalar | list[Scalar] | None = None
    equals: Scalar | None = None
    one_of: list[Scalar] | None = None
    min: float | None = None
    max: float | None = None
    argv_prefix: Scalar | list[Scalar | list[Scalar]] | None = None  # Words, or several lists of words.


Condition = Scalar | list[Scalar] | ArgumentTest


class PolicyRule(Command, frozen=True, kw_only=True, omit_defaults=True):
    name: Line = ""
    tool: str | list[str] | None = None
    server: str | list[str] | None = None
    effects: Effect | list[Effect] | None = None
    paths: Condition | None = None  # Tests all of a call's paths, whatever their arguments are named.
    arguments: dict[str, Condition | None] = {}
    action: Action
    risk: Risk | None = None
    approvers: Approver | list[Approver] | None = None
    reason: Annotated[str, Meta(max_length=MAX_REMARK)] = ""


class PolicyFile(Command, frozen=True, kw_only=True):
    version: Scalar = "0.1"
    default_action: Action = "DENY"
    rules: Annotated[list[PolicyRule], Meta(max_length=MAX_RULES)] = []


class PolicyProblem(Message, frozen=True):
    severity: Literal["error", "warning"]
    line: int
    message: str  # It starts with the file's name and the line.


class PolicyCheck(Message, frozen=True):
    ok: bool
    rules: int
    problems: list[PolicyProblem]


class PolicyVersion(Message, frozen=True, kw_only=True):
    version: int
    source: PolicySource
    path: str | None = None  # The file that it was read from.
    saved_at: datetime | None = None
    saved_by: str | None = None


class SavedPolicy(PolicyVersion, frozen=True, kw_only=True):
    """Version 0 is what holds before any save. A workspace with no policy of its own has no text."""

    text: str | None
    problem: str | None = None  # Why the file at `policy.path`, as it is now, is not in force.


class PolicyDraft(Command, frozen=True, kw_only=True):
    text: PolicyText
    name: Line = "policy"  # What messages call it.


class SavePolicy(Command, frozen=True, kw_only=True):
    text: PolicyText | None  # Null goes back to the default policy or, in a workspace, to none.
    version: Annotated[int, Meta(ge=0, le=2**31 - 1)]  # The one that this replaces.
    name: Line = "policy"


class FindPolicy(Command, frozen=True):
    version: int | None = None  # By default, the one in force.


class PolicySaved(Event, frozen=True, kw_only=True, tag="policy.saved.v1"):
    version: int
    source: PolicySource
    path: str | None = None
    content: Text | None = None


class PolicyFileRefused(Event, frozen=True, kw_only=True, tag="policy.file_refused.v1"):
    path: str
    content: Text | None = None  # Why.


# Each is about the caller's workspace or, with none, the install.
GET_POLICY = Endpoint("policy.v1.policy.get", FindPolicy, SavedPolicy, repeatable=True)
SAVE_POLICY = Endpoint("policy.v1.policy.save", SavePolicy, SavedPolicy, timeout=30)
CHECK_POLICY = Endpoint(
    "policy.v1.policy.check", PolicyDraft, PolicyCheck, ("gateway", "registry"), timeout=30
)
