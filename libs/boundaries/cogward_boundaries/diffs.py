"""Contents as text: their versions, and the difference between two, found in bounded time."""

import difflib
import hashlib
import io
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from cogward_proto.calls import MAX_OUTPUT
from cogward_proto.files import ABSENT, MAX_DIFF_LINES

_MOST_STEPS = 10_000_000  # Of matching. What is left after these is shown as replaced.


def version_of(data: bytes | None) -> str:
    return ABSENT if data is None else hashlib.sha256(data).hexdigest()


def is_binary(data: bytes) -> bool:
    """A stray NUL in a log leaves it text. UTF-16 may hold none, but starts with its mark."""
    return data.count(0, 0, 8192) > 4 or data.startswith((b"\xff\xfe", b"\xfe\xff"))


def _same_start(old: list[str], new: list[str]) -> int:
    differing = (at for at, (left, right) in enumerate(zip(old, new, strict=False)) if left != right)
    return next(differing, min(len(old), len(new)))


class _Bounded(difflib.SequenceMatcher[str]):
    """difflib searches a range again for each match that it finds, so many changes take quadratic time."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        repeats = Counter(new)
        self._steps_to = list(accumulate((1 + repeats[line] for line in old), initial=0))
        self._steps_left = _MOST_STEPS

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> difflib.Match:
        steps = self._steps_to[-1 if ahi is None else ahi] - self._steps_to[alo]
        if steps > self._steps_left:
            return difflib.Match(alo, blo, 0)
        self._steps_left -= steps
        return super().find_longest_match(alo, ahi, blo, bhi)


class _Matcher(difflib.SequenceMatcher[str]):
    """Compares only what lies between the lines that both files start and end with."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        start = _same_start(old, new)
        end = _same_start(old[start:][::-1], new[start:][::-1])
        inner = _Bounded(old[start : len(old) - end], new[start : len(new) - end]).get_matching_blocks()[:-1]
        blocks = [(0, 0, start), *((start + a, start + b, size) for a, b, size in inner)]
        blocks += [(len(old) - end, len(new) - end, end), (len(old), len(new), 0)]
        super().__init__()
        self._blocks = [difflib.Match(*block) for block in blocks]

    def get_matching_blocks(self) -> list[difflib.Match]:
        return self._blocks


def hunks(old: list[str], new: list[str], context: int = 3) -> Iterator[str]:
    """The lines of a unified diff below its head. Each ends as it was given; a hunk's first in a line feed."""
    for group in _Matcher(old, new).get_grouped_opcodes(context):
        spans = ((group[0][1], group[-1][2]), (group[0][3], group[-1][4]))
        yield "@@ -{} +{} @@\n".format(*(f"{low + (high > low)},{high - low}" for low, high in spans))
        for tag, old_low, old_high, new_low, new_high in group:
            yield from ((" " if tag == "equal" else "-") + line for line in old[old_low:old_high])
            if tag != "equal":
                yield from (f"+{line}" for line in new[new_low:new_high])


def as_replaced(old: bytes, new: bytes) -> str | None:
    """What stands for the hunks of a file with too many lines to compare, each of which would be an object."""
    counts = old.count(b"\n"), new.count(b"\n")
    if max(counts) <= MAX_DIFF_LINES:
        return None
    return "".join(
        f"{sign}[{count:,} lines, too many to compare; SHA-256 {version_of(data)}]\n"
        for sign, count, data in zip("-+", counts, (old, new), strict=True)
    )


def _lines(data: bytes | None) -> list[str]:
    return [line.decode(errors="backslashreplace") for line in io.BytesIO(data or b"")]


def diff(path: str, old: bytes | None, new: bytes | None) -> str:
    """A unified diff. None is a file that does not exist."""
    head = f"--- {'/dev/null' if old is None else f'a/{path}'}\n+++ {'/dev/null' if new is None else f'b/{path}'}\n"
    if old == new:
        return head
    if is_binary(old or b"") or is_binary(new or b""):
        return f"{head}Binary file: {len(old or b''):,} bytes become {len(new or b''):,} bytes\n"
    if replaced := as_replaced(old or b"", new or b""):
        return head + replaced
    lines = hunks(_lines(old), _lines(new))
    text = "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
    cut = f"\n[cut: the diff has {len(text):,} characters]\n" if len(text) > MAX_OUTPUT else ""
    return head + text[:MAX_OUTPUT] + cut
