"""Trying a policy out: on one call, on examples, and on the past. None of it changes anything."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.decisions import Action, Approver, Risk, Taint
from cogward_proto.limits import limit
from cogward_proto.messages import Command, Line, Message, Page
from cogward_proto.policies import PolicyDraft, PolicyText
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import Effect, Json

MAX_CASES = limit("Cases in a policy test", 5000, "cases", "refused")
MAX_CHANGES = limit("Groups of changes in a simulation", 500, "groups", "the rest are counted, not shown")
MAX_ANSWERS = limit("Answers that `policy suggest` reads", 5000, "approvals", "older ones are left out")

Days = Annotated[float, Meta(gt=0, le=36_500)]


class ExampleCall(Command, frozen=True, kw_only=True):
    tool: Line
    arguments: Json = {}
    server: Line | None = None  # For an MCP tool; `tool` is then its name on that server.
    taint: Taint = "none"


class ExplainCall(ExampleCall, frozen=True, kw_only=True):
    agent: Line | None = None  # In a workspace; by default its orchestrator.
    draft: PolicyDraft | None = None  # Stands in for the policy in force.


class RuleTried(Message, frozen=True, kw_only=True):
    scope: Literal["install", "workspace"]
    rule: str
    line: int
    action: Action
    matched: bool
    why: str


class Explanation(Message, frozen=True, kw_only=True):
    action: Action
    rule: str
    reason: str
    detail: str = ""
    risk: Risk | None = None
    approvers: list[Approver] = []
    boundary: bool = False
    effects: list[Effect] = []
    arguments: Json | None = None  # As rules see them.
    tried: list[RuleTried] = []  # In order, up to the rule that matched in each policy.


class PolicyCase(ExampleCall, frozen=True, kw_only=True):
    name: Line = ""
    expect: Action
    rule: Line | None = None  # The rule that must decide it.


class PolicyCases(Command, frozen=True):
    cases: Annotated[list[PolicyCase], Meta(min_length=1, max_length=MAX_CASES)]


class RunPolicyCases(Command, frozen=True, kw_only=True):
    cases: PolicyText  # A PolicyCases file.
    name: Line = "cases"
    draft: PolicyDraft | None = None


class CaseResult(Message, frozen=True, kw_only=True):
    name: str
    line: int
    passed: bool
    expected: str
    action: Action
    rule: str
    reason: str


class CaseResults(Message, frozen=True):
    failed: int
    items: list[CaseResult]


class SimulatePolicy(PolicyDraft, frozen=True, kw_only=True):
    against: Literal["policy", "record"] = "policy"  # The policy in force, or what was decided at the time.
    days: Days | None = None


class Ruled(Message, frozen=True):
    action: Action
    rule: str
    approvers: tuple[Approver, ...] = ()


class PastCall(Message, frozen=True, kw_only=True):
    run_id: UUID
    call_id: UUID
    workspace_id: UUID
    at: datetime
    tool: str
    arguments: str  # Redacted JSON, cut short.


class ChangedCalls(Message, frozen=True, kw_only=True):
    before: Ruled
    after: Ruled
    calls: int
    examples: list[PastCall]


class Simulation(Message, frozen=True, kw_only=True):
    """`calls` is the sum of the five counts after it."""

    calls: int = 0
    changed: int = 0
    unchanged: int = 0
    boundary: int = 0  # Denied by a hard boundary, whatever the policy.
    erased: int = 0
    redacted: int = 0  # A rule tests an argument that was redacted, so they cannot be decided again.
    outdated: int = 0  # Of those decided again: the policy in force differs from the one that decided them.
    changes: list[ChangedCalls] = []  # The largest first.
    progress: float = 0  # From 0 to 1.
    done: bool = False


class SimulationStep(Message, frozen=True):
    """A simulation goes through the log in steps, each of which any replica can take."""

    so_far: Simulation = Simulation()
    first: int = 0
    reached: int = 0
    last: int = 0


class ContinueSimulation(Command, frozen=True):
    asked: SimulatePolicy
    step: SimulationStep | None = None


class SuggestRules(Command, frozen=True):
    at_least: Annotated[int, Meta(ge=1, le=MAX_ANSWERS)] = 3  # Approvals behind each rule.
    days: Days = 30


class SuggestedRule(Message, frozen=True, kw_only=True):
    text: str  # YAML for one item of `rules`.
    before: str  # The rule that asked; this one goes just above it.
    approvals: int
    people: int
    examples: list[str]


EXPLAIN_CALL = Endpoint("policy.v1.trial.explain", ExplainCall, Explanation, timeout=30)
RUN_POLICY_CASES = Endpoint("policy.v1.trial.test", RunPolicyCases, CaseResults, timeout=60)
SIMULATE_POLICY = Endpoint("policy.v1.trial.simulate", ContinueSimulation, SimulationStep, timeout=60)
SUGGEST_RULES = Endpoint("policy.v1.trial.suggest", SuggestRules, Page[SuggestedRule], timeout=60)
