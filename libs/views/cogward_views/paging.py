"""Lists that page by a key, so that a page costs the same anywhere in a long list."""

from collections.abc import Sequence
from typing import Any, TypeVar

import asyncpg
import msgspec

from cogward_proto.errors import RefusedError
from cogward_proto.messages import Page

T = TypeVar("T")


def number_in(cursor: str | None) -> int | None:
    if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 19):
        raise RefusedError("invalid", "pass as `cursor` what the last page gave as `next`")
    return None if cursor is None else int(cursor)


def page_of(items: list[T], rows: Sequence[asyncpg.Record], key: str, limit: int) -> Page[T]:
    return Page(items, str(rows[-1][key]) if len(rows) == limit else None)


def page_of_rows(kind: type[T], rows: Sequence[asyncpg.Record], key: str, limit: int) -> Page[T]:
    return page_of([msgspec.convert(dict(row), kind) for row in rows], rows, key, limit)


class Filters:
    """Builds a `where` clause from the conditions whose value was given, so that each gets its own plan."""

    def __init__(self, *args: Any) -> None:
        self.args = list(args)
        self._conditions = ["true"]

    def add(self, condition: str, value: object) -> "Filters":
        """`condition` is SQL of our own, with `{}` where the value goes as a parameter."""
        if value is not None:
            self.args.append(value)
            self._conditions.append(condition.replace("{}", f"${len(self.args)}"))
        return self

    def __str__(self) -> str:
        return " and ".join(self._conditions)
