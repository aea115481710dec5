"""What a budget has used in its current day, month or run tree."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from uuid import UUID

from cogward_log.database import Db
from cogward_proto.budgets import Budget

_SPENDERS = {
    "workspace": "workspace = $1",
    "user": "user_id = $1",
    "team": "user_id in (select user_id from gateway.memberships where team = $1)",
}
_SPENT = """select coalesce(sum(input_tokens + output_tokens), 0)::bigint, coalesce(sum(cost), 0)
    from runner.spend where {} and day >= $2"""
_SPENT_BY_RUN = """
    select coalesce(sum((m.usage->'input_tokens')::bigint + (m.usage->'output_tokens')::bigint), 0)::bigint,
        coalesce(sum(m.cost), 0)
    from log.events e, json_to_record(e.data) m(usage jsonb, cost numeric)
    where e.stream = $1 and e.type like 'model.%'"""
# A reservation is open while the runner that made it still has the run.
_KEPT = """select t.key, t.tokens, t.cost, coalesce(o.tokens, 0)::bigint, coalesce(o.cost, 0)
    from policy_private.tallies t, lateral (
        select sum(r.tokens) as tokens, sum(r.cost) as cost from policy_private.reservations r
        join runner.leases l on l.run = r.run and l.owner = r.runner
        where not r.settled and t.key = any(r.tallies)) o
    where t.key = any($1)"""


@dataclass(frozen=True)
class Tally:
    budget: Budget
    key: str
    tokens: int
    cost: Decimal
    open_tokens: int = 0  # The part that calls under way may still give back.
    open_cost: Decimal = Decimal(0)


def _start(budget: Budget, today: date) -> date:
    return today.replace(day=1) if budget.period == "month" else today


async def _from_the_log(db: Db, budget: Budget, key: str, today: date, run: UUID | None) -> Tally:
    """A budget counts what was spent in its period before it was set."""
    if budget.period == "run":
        (spent,) = await db.fetch(_SPENT_BY_RUN, run)
    else:
        (spent,) = await db.fetch(
            _SPENT.format(_SPENDERS[budget.scope]), budget.subject_id, _start(budget, today)
        )
    return Tally(budget, key, *spent)


async def tallies(db: Db, budgets: list[Budget], run: UUID | None = None) -> list[Tally]:
    today: date = await db.fetchval("select (now() at time zone 'utc')::date")
    keyed = {f"{b.id}/{run if b.period == 'run' else _start(b, today)}": b for b in budgets}
    kept = {row[0]: Tally(keyed[row[0]], *row) for row in await db.fetch(_KEPT, list(keyed))}
    return [
        kept.get(key) or await _from_the_log(db, budget, key, today, run) for key, budget in keyed.items()
    ]
