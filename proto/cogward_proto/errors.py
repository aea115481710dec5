"""The one exception for an expected "no"."""

import difflib
from collections.abc import Iterable
from typing import Literal

Code = Literal[
    "invalid", "unauthenticated", "forbidden", "not_found", "conflict", "too_large", "busy",
    "unavailable", "internal",
]  # fmt: skip


class RefusedError(Exception):
    """A refusal, with a message that says what to do."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code: Code = code
        self.message = message


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a message that offers the likely spelling, or nothing."""
    spellings = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word[:100].lower(), spellings, n=1)
    return f"; did you mean {spellings[close[0]]!r}?" if close else ""
