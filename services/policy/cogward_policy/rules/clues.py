"""Three letters that a path or a command must hold to pass a test. A call skips the rules whose clues it lacks.

Clues are ASCII, in lower case. In any doubt there is none, and the rule is tried.
"""

import posixpath
import re
from collections.abc import Callable, Iterable

from cogward_policy.rules import globs
from cogward_policy.rules.conditions import Stance, listed, path_glob, prefixes
from cogward_policy.rules.facts import Kind, Value, bare, line_of, words_of
from cogward_proto.policies import ArgumentTest, Condition

Clues = set[str]  # A value that passes holds all of them.
_LONGEST = 4096  # Characters. Past it, finding the clues costs more than trying every rule.
_REGEX_START = re.compile(r"\^?((?:[\w/ -]|\\\.)*)")


def _clues(texts: Iterable[str]) -> Clues:
    return {text[at : at + 3] for text in map(str.lower, texts) for at in range(len(text) - 2)}


def clues_in(values: list[Value | None], kind: Kind) -> Clues | None:
    """None where any rule could match, as for a search from the root."""
    texts = []
    for value in filter(None, values):
        if value.text == "." or not value.text.isascii() or (kind == "command" and not value.words()):
            return None
        texts += (
            [value.text, line_of(bare(value.words())), *value.words()] if kind == "command" else [value.text]
        )
    return _clues(texts) if sum(map(len, texts)) <= _LONGEST else None


def _of_path(written: str, stance: Stance) -> Clues:
    path = "" if written.startswith("/") else posixpath.normpath(written)
    return _clues([path.partition("/")[0] if stance.wary and stance.recursive else path])


def _of_glob(written: str, stance: Stance) -> Clues:
    if stance.kind == "command":
        return _clues(globs.literals(written))
    if written.startswith("/"):
        return set()
    glob = path_glob(written, stance)
    if stance.wary and stance.recursive:
        return _of_path(globs.fixed_folder(glob), stance)
    return _clues(globs.literals(glob))


def _of_regex(written: str, _: Stance) -> Clues:
    """From the plain text that it starts with, less the last character, which may be optional."""
    start = None if "|" in written else _REGEX_START.match(written)
    return _clues([start[1].replace("\\", "")[:-1]] if start else [])


def _of_words(words: tuple[str, ...] | None) -> Clues:
    return _clues(bare(words)) if words and "".join(words).isascii() else set()


def _of_value(written: str, stance: Stance) -> Clues:
    return _of_path(written, stance) if stance.kind == "path" else _of_words(words_of(written))


def _of_plain(written: str, stance: Stance) -> Clues:
    return (_of_glob if "*" in written else _of_value)(written, stance)


def clues_of(condition: Condition, stance: Stance) -> list[Clues]:
    """Those of each alternative, one of which a value must meet. Empty where that cannot be said."""

    def each(written: object, clues: Callable[[str, Stance], Clues]) -> list[Clues]:
        return [clues(text, stance) if text.isascii() else set() for text in listed(written)]

    if stance.kind == "other":
        return []
    if not isinstance(condition, ArgumentTest):
        tests = [each(condition, _of_plain)]
    else:
        tests = [each(condition.glob, _of_glob), each(condition.regex, _of_regex)]
        tests += [each(condition.equals, _of_value), each(condition.one_of, _of_value)]
        if stance.kind == "path":
            tests.append(each(condition.folder, _of_path))
        elif condition.argv_prefix:
            tests.append(list(map(_of_words, prefixes(condition.argv_prefix))))
    return next((alternatives for alternatives in tests if alternatives and all(alternatives)), [])
