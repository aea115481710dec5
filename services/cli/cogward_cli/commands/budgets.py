"""Bound what a workspace, person or team may spend."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import click

from cogward_cli import amounts
from cogward_cli.client import connect, path
from cogward_cli.options import listing_group, together
from cogward_cli.output import say, table
from cogward_proto.budgets import BudgetPeriod

command = listing_group()


def _share(unit: str, shown: Callable[[Any], str], budget: Any) -> str | None:
    if budget[unit] is None:
        return None
    used = budget[f"used_{unit}"]
    return shown(budget[unit]) if used is None else f"{shown(used)} of {shown(budget[unit])}"


def _show(budgets: list[Any]) -> None:
    tokens, money = partial(_share, "tokens", amounts.tokens), partial(_share, "money", amounts.money)
    table(budgets, {"for": "scope", "name": "subject", "per": "period", "tokens": tokens, "money": money})


_naming_a_budget = together(
    click.option("-w", "--workspace"),
    click.option("--user"),
    click.option("--team"),
    click.option("--per", type=click.Choice(get_args(BudgetPeriod)), required=True),
)


def _address(per: str, subjects: dict[str, str | None]) -> str:
    named = [path(f"{scope}s", name, "budgets", per) for scope, name in subjects.items() if name]
    if len(named) != 1:
        raise click.UsageError("give one of --workspace, --user and --team")
    return named[0]


@command.command("list")
def list_() -> None:
    """List the budgets that you may see, with what is used."""
    _show(list(connect().items("/budgets")))


@command.command("set")
@_naming_a_budget
@click.option("--tokens", type=amounts.TOKENS, help="Input and output together, such as 2m.")
@click.option("--money", type=amounts.MONEY, help="In the currency of the models' prices.")
def set_(per: str, tokens: int | None, money: float | None, **subjects: str | None) -> None:
    """Set or replace a budget."""
    _show(connect().put(_address(per, subjects), {"tokens": tokens, "money": money})["items"])


@command.command()
@_naming_a_budget
def remove(per: str, **subjects: str | None) -> None:
    """Remove a budget."""
    connect().delete(_address(per, subjects))
    say("Removed the budget.", {"deleted": per})
