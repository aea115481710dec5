"""Budgets, and the reservations that keep concurrent runs within them."""

from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.limits import limit
from cogward_proto.messages import Command, Event, Line, Message, Nothing, Page
from cogward_proto.models import Prices
from cogward_proto.run_events import Usage
from cogward_proto.subjects import Endpoint

MAX_BUDGET_WAIT = limit("Waiting for other model calls to free a budget", 900, "seconds", "the run fails")

BudgetScope = Literal["workspace", "user", "team"]
BudgetPeriod = Literal["run", "day", "month"]  # "run" bounds each run tree by itself. Days are UTC's.


class BudgetAmount(Command, frozen=True, kw_only=True, omit_defaults=True):
    """Either or both. Tokens are input and output together; money is in the currency of the prices."""

    tokens: Annotated[int, Meta(ge=0, le=10**15)] | None = None
    money: Annotated[float, Meta(ge=0, le=10**12)] | None = None


class Budget(Message, frozen=True, kw_only=True):
    id: UUID
    scope: BudgetScope
    subject_id: UUID
    subject: str  # The name of the workspace, user or team.
    period: BudgetPeriod
    tokens: int | None
    money: float | None
    by_admin: bool


class BudgetStatus(Budget, frozen=True, kw_only=True):
    """What is used so far today or this month, with what is reserved. Null for the period `run`."""

    used_tokens: int | None = None
    used_money: float | None = None


class SetBudget(Command, frozen=True, kw_only=True):
    scope: BudgetScope
    subject: Line | None = None  # A user or team. The workspace is the caller's.
    period: BudgetPeriod
    amount: BudgetAmount | None  # None removes the budget.


class ListBudgets(Command, frozen=True):
    cursor: UUID | None
    limit: int


class Reserve(Command, frozen=True, kw_only=True):
    """The most that one request to a model can use."""

    id: UUID
    run: UUID
    runner: str
    model: str
    prices: Prices | None
    input_tokens: int
    output_tokens: int


class Reserved(Message, frozen=True):
    output_tokens: int | None  # What the reply may take. None: ask again when other calls have settled.


class Settle(Command, frozen=True, kw_only=True):
    id: UUID
    usage: Usage | None  # If it is unknown, all that was reserved counts as used.
    cost: float | None


SET_BUDGET = Endpoint("policy.v1.budget.set", SetBudget, Page[BudgetStatus])
LIST_BUDGETS = Endpoint("policy.v1.budget.list", ListBudgets, Page[BudgetStatus], repeatable=True)
RESERVE = Endpoint("policy.v1.budget.reserve", Reserve, Reserved, ("runner",), timeout=60, repeatable=True)
SETTLE = Endpoint("policy.v1.budget.settle", Settle, Nothing, ("runner",), timeout=600, repeatable=True)


class BudgetSaved(Event, frozen=True, kw_only=True, tag="budget.saved.v1"):
    budget: UUID
    scope: BudgetScope
    subject: UUID
    period: BudgetPeriod
    amount: BudgetAmount
    by_admin: bool


class BudgetRemoved(Event, frozen=True, kw_only=True, tag="budget.removed.v1"):
    budget: UUID
    scope: BudgetScope
    subject: UUID
    period: BudgetPeriod
