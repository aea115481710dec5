"""The section `budgets`."""

from typing import Any, get_args

from cogward_log.transactions import Transaction
from cogward_proto.blueprints import WorkspaceBudgets
from cogward_proto.budgets import BudgetAmount, BudgetPeriod, SetBudget
from cogward_registry.blueprints.text import File, at
from cogward_views import budgets
from cogward_views.edits.budgets import set_budget


async def read(tx: Transaction) -> dict[str, Any]:
    found = await budgets.of(tx.db, "workspace", tx.caller.here)
    amounts = {budget.period: BudgetAmount(tokens=budget.tokens, money=budget.money) for budget in found}
    return {"budgets": WorkspaceBudgets(**amounts)}


async def apply(tx: Transaction, file: File) -> None:
    """An amount that stays is not set again, or an admin's file would take it over from the owner."""
    if (wanted := file.value.budgets) is None:
        return
    present = (await read(tx))["budgets"]
    for period in get_args(BudgetPeriod):
        if (amount := getattr(wanted, period)) != getattr(present, period):
            with at(file, "budgets", period):
                await set_budget(tx, SetBudget(scope="workspace", period=period, amount=amount))
