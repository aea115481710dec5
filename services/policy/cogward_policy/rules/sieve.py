"""Finds, among many rules, the few that are worth trying. A set of rules is an int, with a bit for each."""

from collections.abc import Hashable, Iterable, Iterator


class Sieve:
    def __init__(self) -> None:
        self._filed: dict[Hashable, int] = {}

    def file(self, number: int, keys: Iterable[Hashable]) -> None:
        for key in keys:
            self._filed[key] = self._filed.get(key, 0) | 1 << number

    def under(self, keys: Iterable[Hashable]) -> int:
        """The rules that are filed under any of the keys."""
        found = 0
        for key in self._filed.keys() & keys:
            found |= self._filed[key]
        return found


def in_order(rules: int) -> Iterator[int]:
    while rules:
        first = rules & -rules
        yield first.bit_length() - 1
        rules ^= first
