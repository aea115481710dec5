"""Setting and removing budgets, in a `change`."""

from decimal import Decimal
from uuid import UUID

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction
from cogward_proto.budgets import BudgetAmount, BudgetRemoved, BudgetSaved, BudgetScope, SetBudget
from cogward_proto.errors import RefusedError
from cogward_proto.messages import new_id
from cogward_proto.workspaces import Access
from cogward_views import budgets, people, workspaces

_WHO = {
    "workspace": "its owner or an admin can set a workspace's",
    "team": "one of its leads or an admin can set a team's",
    "user": "their team-lead or an admin can set a person's",
}
_LEADS = {
    "team": "select true from gateway.memberships where user_id = $1 and $2 and team = $3",
    "user": f"select $3 in ({budgets.LED}) and $3 <> $1",
}


async def _may_set(tx: Transaction, scope: BudgetScope, subject: UUID) -> bool:
    caller = tx.caller
    if caller.is_admin:
        return True
    if scope == "workspace":
        return await workspaces.access(tx.db, subject, caller.reader) >= Access.OWN
    return bool(await tx.db.fetchval(_LEADS[scope], caller.person, caller.role == "team-lead", subject))


async def set_budget(tx: Transaction, command: SetBudget) -> UUID:
    """Returns the id of the budget's subject. What is already so appends nothing."""
    scope, period, amount = command.scope, command.period, command.amount
    subject = (
        tx.caller.here if scope == "workspace" else await people.id_of(tx.db, scope, command.subject or "")
    )
    if not await _may_set(tx, scope, subject):
        raise RefusedError("forbidden", f"only {_WHO[scope]} budget")
    if amount == BudgetAmount():
        raise RefusedError("invalid", "a budget needs tokens, money or both")
    old = next((found for found in await budgets.of(tx.db, scope, subject) if found.period == period), None)
    takes_over = old and not old.by_admin and tx.caller.is_admin
    if amount == (old and BudgetAmount(tokens=old.tokens, money=old.money)) and not takes_over:
        return subject
    if old and old.by_admin and not tx.caller.is_admin:
        raise RefusedError("forbidden", "an admin set this budget, so only an admin can change it")
    id_ = old.id if old else new_id()
    if amount is None:
        await tx.append(BudgetRemoved(budget=id_, scope=scope, subject=subject, period=period))
    else:
        await tx.append(
            BudgetSaved(
                budget=id_,
                scope=scope,
                subject=subject,
                period=period,
                amount=amount,
                by_admin=tx.caller.is_admin,
            )
        )
    return subject


@projects(BudgetSaved)
async def _saved(db: Db, record: Record[BudgetSaved]) -> None:
    event = record.event
    money = None if event.amount.money is None else Decimal(str(event.amount.money))
    await db.execute(
        """insert into policy.budgets values ($1, $2, $3, $4, $5, $6, $7)
        on conflict (id) do update set tokens = $5, money = $6, by_admin = $7""",
        event.budget, event.scope, event.subject, event.period, event.amount.tokens, money, event.by_admin,
    )  # fmt: skip


@projects(BudgetRemoved)
async def _removed(db: Db, record: Record[BudgetRemoved]) -> None:
    await db.execute("delete from policy.budgets where id = $1", record.event.budget)
