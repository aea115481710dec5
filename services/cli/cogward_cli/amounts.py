"""Numbers of tokens and sums of money, as people type and read them."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import click

_SCALES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}


class _Tokens(click.ParamType):  # type: ignore[type-arg]
    name = "tokens"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        typed = re.fullmatch(
            r"(?a)(\d{1,18}|\d{1,3}(?:[,_]\d{3})+|\d+\.\d+(?=[kmb]))([kmb]?)", str(value).lower()
        )
        if typed is None:
            self.fail(f"{value!r} is not a number of tokens, such as 50000, 50k or 1.5m", param, ctx)
        return int(Decimal(typed[1].replace(",", "")) * _SCALES[typed[2]])


class _Money(click.ParamType):  # type: ignore[type-arg]
    name = "amount"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if not re.fullmatch(r"(?a)\d{1,13}(\.\d*)?|\.\d+", str(value)):
            self.fail(f"{value!r} is not an amount such as 12.50, with no sign or separator", param, ctx)
        return float(value)


TOKENS, MONEY = _Tokens(), _Money()


def tokens(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"


def money(amount: float | None) -> str:
    """Two decimals, and up to six where they say something."""
    return "unknown" if amount is None else re.sub(r"0{1,4}$", "", f"{amount:,.6f}")


def figure(key: str, gaps: str, shown: Callable[[Any], str]) -> Callable[[Any], str]:
    """A column for a sum, which is too low where the count `gaps` is not zero."""
    return lambda row: shown(row[key]) + (" + unknown" if row[gaps] and row[key] is not None else "")
