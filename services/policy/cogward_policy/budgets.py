"""Setting and listing budgets."""

from msgspec.structs import asdict, replace

from cogward_log.database import Db
from cogward_log.transactions import change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_policy.tallies import tallies
from cogward_proto.budgets import LIST_BUDGETS, SET_BUDGET, Budget, BudgetStatus, ListBudgets, SetBudget
from cogward_proto.callers import Caller
from cogward_proto.messages import Page
from cogward_views import budgets
from cogward_views.edits.budgets import set_budget


async def _statuses(db: Db, found: list[Budget]) -> Page[BudgetStatus]:
    used = {
        tally.budget.id: {"used_tokens": tally.tokens, "used_money": float(tally.cost)}
        for tally in await tallies(db, [budget for budget in found if budget.period != "run"])
    }
    return Page([BudgetStatus(**asdict(budget) | used.get(budget.id, {})) for budget in found])  # type: ignore[arg-type]


@handles(SET_BUDGET)
async def save_budget(node: Node, caller: Caller, command: SetBudget) -> Page[BudgetStatus]:
    async with change(node.db, caller) as tx:
        subject = await set_budget(tx, command)
    return await _statuses(node.db, await budgets.of(node.db, command.scope, subject))


@handles(LIST_BUDGETS)
async def list_budgets(node: Node, caller: Caller, asked: ListBudgets) -> Page[BudgetStatus]:
    if caller.workspace:
        return await _statuses(node.db, await budgets.of(node.db, "workspace", caller.workspace))
    page = await budgets.visible(node.db, caller, asked.cursor, asked.limit)
    return replace(await _statuses(node.db, page.items), next=page.next)
