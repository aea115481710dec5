"""Reserve the most that a model call can use, then settle for what it did use."""

from decimal import Decimal
from uuid import UUID

from cogward_log.database import Db
from cogward_log.transactions import transaction
from cogward_node.handlers import every, handles
from cogward_node.node import Node
from cogward_policy.tallies import Tally, tallies
from cogward_proto.budgets import RESERVE, SETTLE, Budget, Reserve, Reserved, Settle
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing
from cogward_views import budgets
from cogward_views.prices import dearest_input, exact, for_one_token

_SHORTEST_REPLY = 64  # Tokens. With room for less, a call would only waste its input.
_RESERVATION_LOCKS, _BUDGET_LOCKS = 1010, 1011  # Taken in this order.
_PERIODS = {"run": "per-run", "day": "daily", "month": "monthly"}


def _named(budget: Budget) -> str:
    return f"the {_PERIODS[budget.period]} budget of the {budget.scope} {budget.subject}"


def _cost(asked: Reserve, output: int) -> Decimal:
    if asked.prices is None:
        return Decimal(0)
    return asked.input_tokens * dearest_input(asked.prices) + output * for_one_token(asked.prices.output)


def _room(budget: Budget, tokens: int, cost: Decimal, asked: Reserve) -> int:
    """How much of the wanted output fits, with `tokens` and `cost` used; negative if the input does not."""
    room = asked.output_tokens
    if budget.tokens is not None:
        room = min(room, budget.tokens - tokens - asked.input_tokens)
    if budget.money is None:
        return room
    if asked.prices is None:
        mend = "an admin can give it prices, which may be 0"
        raise RefusedError(
            "forbidden", f"{asked.model} has no price to count against {_named(budget)}; {mend}"
        )
    left = exact(budget.money) - cost - _cost(asked, 0)
    if left < 0 and _cost(asked, 1):
        return -1
    return min(room, int(left / for_one_token(asked.prices.output))) if asked.prices.output else room


def _spent(tally: Tally, asked: Reserve) -> RefusedError:
    budget, least = tally.budget, min(asked.output_tokens, _SHORTEST_REPLY)
    tokens = tally.tokens - tally.open_tokens
    if budget.tokens is not None and tokens + asked.input_tokens + least > budget.tokens:
        used, needed = f"{tokens:,} of {budget.tokens:,} tokens", f"{asked.input_tokens + least:,}"
    else:
        used = f"{(tally.cost - tally.open_cost).normalize():f} of {exact(budget.money or 0).normalize():f}"
        needed = f"{_cost(asked, least).normalize():f}"
    return RefusedError(
        "forbidden",
        f"{_named(budget)} has no room: {used} used, and the next call may take {needed}; see `cogward budgets`",
    )


def allowance(found: list[Tally], asked: Reserve) -> int | None:
    """The reply's bound, or None to wait. A reply is shortened only if no waiting could free more."""
    fits = asked.output_tokens
    waits = False
    for tally in found:
        at_best = _room(tally.budget, tally.tokens - tally.open_tokens, tally.cost - tally.open_cost, asked)
        if at_best < min(asked.output_tokens, _SHORTEST_REPLY):
            raise _spent(tally, asked)
        waits |= _room(tally.budget, tally.tokens, tally.cost, asked) < at_best
        fits = min(fits, at_best)
    return None if waits else fits


async def _lock(db: Db, kind: int, ids: list[UUID] | list[str]) -> None:
    keys = "select distinct hashtext(id) from unnest($2::text[]) id order by 1"
    await db.execute(f"select pg_advisory_xact_lock($1, key) from ({keys}) k(key)", kind, list(map(str, ids)))


async def _book(db: Db, asked: Reserve, found: list[Tally], output: int) -> None:
    tokens, cost = asked.input_tokens + output, _cost(asked, output)
    keys = [tally.key for tally in found]
    await db.execute(
        """insert into policy_private.tallies select * from unnest($1::text[], $2::uuid[], $3::bigint[], $4::numeric[])
        on conflict (key) do update set tokens = excluded.tokens, cost = excluded.cost""",
        keys,
        [asked.run if tally.budget.period == "run" else None for tally in found],
        [tally.tokens + tokens for tally in found],
        [tally.cost + cost for tally in found],
    )
    await db.execute(
        "insert into policy_private.reservations values ($1, false, $2, $3, $4, $5, $6, $7)",
        asked.id, asked.run, asked.runner, keys, output, tokens, cost,
    )  # fmt: skip


@handles(RESERVE)
async def reserve(node: Node, caller: Caller, asked: Reserve) -> Reserved:
    async with transaction(node.db, caller) as tx:
        await _lock(tx.db, _RESERVATION_LOCKS, [asked.id])
        if made := await tx.db.fetchrow("select * from policy_private.reservations where id = $1", asked.id):
            return Reserved(made["output_tokens"])
        applying = await budgets.applying(tx.db, caller.here, caller.person)
        await _lock(tx.db, _BUDGET_LOCKS, [budget.id for budget in applying])
        found = await tallies(tx.db, applying, asked.run)
        if (output := allowance(found, asked)) is not None:
            await _book(tx.db, asked, found, output)
    return Reserved(output)


@handles(SETTLE)
async def settle(node: Node, caller: Caller, used: Settle) -> Nothing:
    async with transaction(node.db, caller) as tx:
        await _lock(tx.db, _RESERVATION_LOCKS, [used.id])
        made = await tx.db.fetchrow(
            """insert into policy_private.reservations as r values ($1, true)
            on conflict (id) do update set settled = true where not r.settled returning *""",
            used.id,
        )
        if made and made["tallies"] and used.usage:
            await _lock(tx.db, _BUDGET_LOCKS, [key.partition("/")[0] for key in made["tallies"]])
            await tx.db.execute(
                "update policy_private.tallies set tokens = tokens + $2, cost = cost + $3 where key = any($1)",
                made["tallies"],
                used.usage.input_tokens + used.usage.output_tokens - made["tokens"],
                exact(used.cost or 0) - made["cost"],
            )
    return Nothing()


@every(3600)
async def drop_the_past(node: Node) -> None:
    await node.db.execute(
        """delete from policy_private.reservations where created_at < now() - interval '2 days';
        delete from policy_private.tallies t where case when run is null then created_at < now() - interval '35 days'
            else not exists (select from runner.leases l where l.run = t.run) end"""
    )
