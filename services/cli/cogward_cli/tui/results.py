"""A call's result, laid out by its shape: a table, named fields, or numbered lines."""

import msgspec
from textual.content import Content

from cogward_cli.runs import wording
from cogward_cli.tui import looks
from cogward_proto.tools import Json

_MOST_LINES = 200
_MOST_CHARACTERS = 40_000
_MOST_COLUMNS = 8


def _table(rows: list[Json]) -> Content:
    names = list(rows[0])
    cells = [[wording.one_line(wording.in_full(row[name]), 32) for name in names] for row in rows]
    titles = [wording.one_line(name, 32) for name in names]
    widths = [max(map(len, column)) for column in zip(titles, *cells, strict=True)]
    top, *rest = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (titles, *cells))
    return looks.lines([looks.text(top, "bold"), *map(looks.text, rest)])


def _is_table(value: object) -> bool:
    if not (isinstance(value, list) and 0 < len(value) <= _MOST_LINES and isinstance(value[0], dict)):
        return False
    alike = all(isinstance(row, dict) and row.keys() == value[0].keys() for row in value)
    return alike and 0 < len(value[0]) <= _MOST_COLUMNS


def _numbered(said: str) -> Content:
    shown = said[:_MOST_CHARACTERS].splitlines()[:_MOST_LINES]
    if len(shown) < 2 and len(said) <= _MOST_CHARACTERS:
        return looks.text(said.strip() or "(nothing)")
    rows = [looks.text(f"{n:>3}  ", looks.QUIET) + looks.text(line) for n, line in enumerate(shown, 1)]
    if len(said) > _MOST_CHARACTERS or len(said.splitlines()) > _MOST_LINES:
        rows.append(looks.text("     … `cogward runs show --json` has the rest", looks.QUIET))
    return looks.lines(rows)


def laid_out(said: str) -> Content:
    try:
        value = msgspec.json.decode(said) if len(said) <= _MOST_CHARACTERS else None
    except (msgspec.DecodeError, RecursionError):
        value = None
    if isinstance(value, list) and _is_table(value):
        return _table(value)
    return looks.fields(value) if isinstance(value, dict) and value else _numbered(said)
