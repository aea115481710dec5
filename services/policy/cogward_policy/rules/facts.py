"""A call as rules see it."""

import posixpath
import re
import shlex
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import UUID

import msgspec

from cogward_boundaries import commands, paths
from cogward_boundaries.arguments import defaults
from cogward_boundaries.hidden import fold
from cogward_proto.calls import Place
from cogward_proto.decisions import Taint
from cogward_proto.errors import RefusedError
from cogward_proto.tools import Effect, Json, Tool

Kind = Literal["path", "command", "other"]
ALL_PATHS = "\x00paths"  # The name under which a rule's `paths` reads every path argument.
NOWHERE = Place(workspace=UUID(int=0), root=None, hidden=[])
_NEEDS_QUOTES = re.compile(r"^$|[\s'\"\\]")


def kind_of(tool: Tool[Any], name: str) -> Kind:
    if name == ALL_PATHS or name in tool.paths:
        return "path"
    return "command" if name == tool.command else "other"


def words_of(text: str) -> tuple[str, ...] | None:
    try:
        return tuple(commands.parse(text))
    except RefusedError:
        return None


def line_of(words: tuple[str, ...]) -> str:
    """One spelling for a command, however it was quoted and spaced."""
    return " ".join(shlex.quote(word) if _NEEDS_QUOTES.search(word) else word for word in words)


def bare(words: tuple[str, ...]) -> tuple[str, ...]:
    """`/bin/RM -r` as `rm -r`."""
    return (fold(posixpath.basename(words[0])), *words[1:]) if words else words


class Value:
    """One value of an argument. Each of its spellings is worked out once, however many rules test it."""

    __slots__ = ("_folded", "_path", "_words", "given", "place", "text")

    def __init__(self, given: Any, kind: Kind, place: Place) -> None:
        self.given, self.place = given, place
        self.text: str = given if isinstance(given, str) else msgspec.json.encode(given).decode()
        self._path = self.text if kind == "path" else None
        self._folded: str | None = None
        self._words: tuple[str, ...] | None = None
        if kind == "command" and self.words():
            self.text = line_of(self.words())

    def words(self) -> tuple[str, ...]:
        """Empty for what is not one plain command."""
        if self._words is None:
            self._words = words_of(self.text) or ()
        return self._words

    def path(self) -> str:
        if self._path is None:
            try:
                self._path = paths.normalize(self.text, self.place)
            except RefusedError:
                self._path = posixpath.normpath(self.text)
        return self._path

    def folded_path(self) -> str:
        if self._folded is None:
            self._folded = fold(self.path())
        return self._folded


def _reach(value: Any, keys: list[str]) -> list[Any]:
    """What stands at a dotted name, through any lists on the way. None where nothing does."""
    if isinstance(value, list):
        return [found for item in value for found in _reach(item, keys)]
    if not keys:
        return [value]
    return _reach(value.get(keys[0]), keys[1:]) if isinstance(value, dict) else [None]


@dataclass(slots=True)
class Facts:
    tool: Tool[Any]
    arguments: Json  # Past the boundaries, so paths are in their one spelling.
    effects: frozenset[Effect]
    taint: Taint = "none"
    place: Place = NOWHERE
    _values: dict[str, list[Value | None]] = field(default_factory=dict)

    def given(self, name: str) -> list[Any]:
        if name == ALL_PATHS:
            return [path for each in self.tool.paths for path in self.given(each) if path is not None]
        whole = self.arguments if name in self.arguments else defaults(self.tool) | self.arguments
        found = _reach(whole, [name] if name in whole else name.split("."))
        if self.tool.recursive and name in self.tool.paths and found in ([], [None]):
            return ["."]
        return found

    def values(self, name: str) -> list[Value | None]:
        """An argument's value, or each item of a list. None stands for one that is absent."""
        if (known := self._values.get(name)) is None:
            kind = kind_of(self.tool, name)
            known = [None if given is None else Value(given, kind, self.place) for given in self.given(name)]
            self._values[name] = known
        return known
