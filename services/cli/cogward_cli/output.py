"""Printing. Text from users and models stays text: it cannot move the cursor or set a title."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

import click
import msgspec

from cogward_cli.main import OPTIONS, runnable
from cogward_proto.errors import RefusedError

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
Column = str | Callable[[Any], object]
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")


def safe(text: object) -> str:
    return _CONTROL.sub(
        lambda found: found[0].encode("unicode_escape").decode(), str(text).replace("\r\n", "\n")
    )


def at_terminal() -> bool:
    """Whether a person can see a question and answer it."""
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def note(text: str, **style: Any) -> None:
    """Progress, on standard error, so that standard output holds only the result."""
    click.secho(safe(text), err=True, **style)


def confirm(question: str, yes: bool) -> None:
    """For what cannot be undone. With no terminal it refuses rather than waits."""
    if yes:
        return
    if not at_terminal():
        raise RefusedError("invalid", f"{question} There is no terminal to ask at, so add --yes")
    click.confirm(safe(question), abort=True, err=True)


def when(timestamp: str | None) -> str:
    return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M}" if timestamp else "-"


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
        say(runnable(empty), {"items": items})
        return
    rows = [[_cell(c(item) if callable(c) else item.get(c)) for c in columns.values()] for item in items]
    widths = [max(map(len, column)) for column in zip(columns, *rows, strict=True)]
    for n, row in enumerate([[name.upper() for name in columns], *rows]):
        click.secho("  ".join(map(str.ljust, row, widths)).rstrip(), bold=n == 0)
