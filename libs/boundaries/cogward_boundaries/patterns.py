"""Regular expressions that match in linear time and bounded memory, whoever wrote them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import re2
from cachetools import LRUCache, cached

from cogward_proto.schemas import MAX_PATTERN_SIZE

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True
_LARGE = 10_000  # Instructions.
_OVERHEAD = 500  # What any regex takes besides its instructions, in the same measure.
_TOO_LARGE = "pattern too large"


@dataclass
class _Spent:
    size: int = 0
    patterns: set[str] = field(default_factory=set)


_spent: ContextVar[_Spent | None] = ContextVar("spent", default=None)


def compiled(pattern: bytes, options: Any) -> Any:
    """Raises ValueError for a pattern that RE2 does not take."""
    try:
        regex = re2.compile(pattern, options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")[:200]) from None
    if regex.programsize > _LARGE:
        re2.purge()  # Its own cache counts patterns, whatever they weigh.
    return regex


@cached(LRUCache(MAX_PATTERN_SIZE, lambda regex: regex.programsize + _OVERHEAD), lock=threading.Lock())
def _kept(pattern: str) -> Any:
    return compiled(pattern.encode(), _OPTIONS)


@contextmanager
def bounded_together() -> Iterator[None]:
    """For the patterns of one policy or schema. The nine bytes of `\\pL{400}` compile to megabytes."""
    token = _spent.set(_Spent())
    try:
        yield
    finally:
        _spent.reset(token)


def searcher(pattern: str) -> Callable[[str], bool]:
    """Whether a text holds a match. Raises ValueError for a pattern that RE2 does not take."""
    spent = _spent.get() or _Spent()
    if spent.size <= MAX_PATTERN_SIZE:
        try:
            regex = _kept(pattern)
        except ValueError as error:
            spent.size += MAX_PATTERN_SIZE // 10 if _TOO_LARGE in str(error) else 0
            raise ValueError(
                f"{error}; patterns are RE2, which has no lookaround or backreferences"
            ) from None
        spent.size += 0 if pattern in spent.patterns else regex.programsize
        spent.patterns.add(pattern)
    if spent.size > MAX_PATTERN_SIZE:
        raise ValueError("the patterns are too large together; use fewer, or smaller counts in {n,m}")
    search = regex.search
    return lambda text: search(text.encode()) is not None
