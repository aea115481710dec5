"""Reports of what model calls used and cost."""

from datetime import date
from typing import Literal
from uuid import UUID

from cogward_proto.limits import limit
from cogward_proto.messages import Message

MAX_SPEND_ROWS = limit("Rows in one CSV export of spend", 200_000, "rows", "413; ask for fewer days")

SpendGrouping = Literal["agent", "model", "workspace", "user", "team", "day"]


class SpendTotal(Message, frozen=True, kw_only=True):
    """Sums of what is known. They are null if nothing is, and too low if the counts of gaps are not zero."""

    calls: int
    unreported_calls: int  # The provider gave no usage.
    unpriced_calls: int  # No usage, or no price.
    input_tokens: int | None
    cached_tokens: int | None
    cache_write_tokens: int | None
    output_tokens: int | None
    cost: float | None


class SpendRow(SpendTotal, frozen=True, kw_only=True):
    """Only what the report is grouped by is set. A workspace out of the reader's reach has no name or id."""

    day: date | None = None
    team: str | None = None
    team_id: UUID | None = None
    user: str | None = None
    user_id: UUID | None = None
    workspace: str | None = None
    workspace_id: UUID | None = None
    agent: str | None = None
    agent_id: UUID | None = None
    model: str | None = None
    others: bool = False  # It sums the groups that `top` leaves out.


class SpendReport(Message, frozen=True, kw_only=True):
    since: date
    until: date
    total: SpendTotal
    items: list[SpendRow]
    next: str | None = None
