"""Printing. Text from users and models stays text: it cannot move the cursor or set a title."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click
import msgspec

from cogward_cli.main import OPTIONS

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
Column = str | Callable[[Any], object]


def safe(text: object) -> str:
    return _CONTROL.sub(
        lambda found: found[0].encode("unicode_escape").decode(), str(text).replace("\r\n", "\n")
    )


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))


def say(text: str, value: object = None) -> None:
    """A line for people; or, with --json, `value`."""
    if not OPTIONS.json:
        click.echo(safe(text))
    elif value is not None:
        print_json(value)


def _cell(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    elif isinstance(value, bool):
        value = "yes" if value else "no"
    text = " ".join(safe("-" if value in (None, "") else value).split())
    return text if len(text) <= 70 else f"{text[:69]}…"


def table(items: Iterable[Any], columns: Mapping[str, Column], empty: str = "None.") -> None:
    """A column is a key of the items, or a function of one. With --json the items are printed whole."""
    items = list(items)
    if OPTIONS.json or not items:
        say(empty, {"items": items})
        return
    rows = [[_cell(c(item) if callable(c) else item.get(c)) for c in columns.values()] for item in items]
    widths = [max(map(len, column)) for column in zip(columns, *rows, strict=True)]
    for n, row in enumerate([[name.upper() for name in columns], *rows]):
        click.secho("  ".join(map(str.ljust, row, widths)).rstrip(), bold=n == 0)
