"""Regular expressions that match in linear time, whoever wrote them."""

from collections.abc import Callable
from functools import lru_cache

import re2

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True


@lru_cache(2048)
def searcher(pattern: str) -> Callable[[str], bool]:
    """Whether a text holds a match. Raises ValueError for a pattern that RE2 does not take."""
    try:
        search = re2.compile(pattern.encode(), _OPTIONS).search
    except re2.error as error:
        why = error.args[0].decode(errors="replace")[:200]
        raise ValueError(f"{why}; patterns are RE2, which has no lookaround or backreferences") from None
    return lambda text: search(text.encode()) is not None
