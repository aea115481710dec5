"""Tests on arguments.

A test leans the way of its rule. For ALLOW it must hold for every value, exactly as written. For DENY
and PROMPT, the wary rules, one value is enough, in any spelling that could mean the same.
"""

import math
import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cogward_boundaries.hidden import fold
from cogward_boundaries.paths import MOUNT
from cogward_boundaries.patterns import searcher
from cogward_policy.rules import globs
from cogward_policy.rules.facts import Facts, Kind, Value, bare, line_of, words_of
from cogward_proto.policies import ArgumentTest, Condition

Test = Callable[[Value], bool]
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Stance:
    kind: Kind
    wary: bool
    recursive: bool = False  # The call reaches everything below the path.
    walks: bool = False  # It is known to read the files there; of an MCP tool, that is only possible.


def listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _any_of(tests: list[Test]) -> Test:
    return tests[0] if len(tests) == 1 else lambda value: any(test(value) for test in tests)


def _all_of(tests: list[Test]) -> Test:
    return tests[0] if len(tests) == 1 else lambda value: all(test(value) for test in tests)


def _clean(path: str, stance: Stance) -> str:
    path = posixpath.normpath(path)
    return fold(path) if stance.wary else path


def _on_path(holds: Callable[[str], bool], written: str, stance: Stance) -> Test:
    """A call's paths start at the workspace's root; a rule may also give the root's own path first."""
    if not written.startswith("/"):
        return (
            (lambda value: holds(value.folded_path())) if stance.wary else lambda value: holds(value.path())
        )

    def test(value: Value) -> bool:
        roots = [value.place.root or MOUNT, MOUNT, *(["/"] if stance.wary else [])]
        return any(holds(_clean(posixpath.join(root, value.path()), stance)) for root in roots)

    return test


def _on_text(holds: Callable[[str], bool], stance: Stance) -> Test:
    if stance.wary and stance.kind == "command":
        return lambda value: holds(value.text) or holds(line_of(bare(value.words())))
    if stance.wary and stance.kind == "path":
        return lambda value: holds(value.text) or holds(value.folded_path())
    return lambda value: holds(value.text)


def within(path: str, folder: str) -> bool:
    if folder == ".":
        return not f"{path}/".startswith(("/", "../"))
    return path.startswith(folder) and (path[len(folder) : len(folder) + 1] in ("", "/") or folder == "/")


def _folder(written: str, stance: Stance) -> Test:
    folder = _clean(written, stance)
    if stance.wary and stance.recursive:
        return _on_path(lambda path: within(path, folder) or within(folder, path), written, stance)
    return _on_path(lambda path: within(path, folder), written, stance)


def path_glob(written: str, stance: Stance) -> str:
    return _clean(written, stance) if "/" in written.rstrip("/") else f"**/{_clean(written, stance)}"


def _glob(written: str, stance: Stance) -> Test:
    if stance.kind != "path":
        return _on_text(searcher(f"(?s)^{globs.translate(written, of_paths=False)}$"), stance)
    glob = path_glob(written, stance)
    below = "(?:/.*)?" if stance.wary or written.endswith("/") else ""
    matches = searcher(f"(?s)^{globs.translate(glob, of_paths=True)}{below}$")
    if stance.wary and stance.recursive:
        top, deep = globs.fixed_folder(glob), "**" in glob

        def reaches(path: str) -> bool:
            could_hold_one = (
                stance.walks and within(path, top) and (deep or path.count("/") < glob.count("/"))
            )
            return could_hold_one or within(top, path) or matches(path)

        return _on_path(reaches, written, stance)
    return _on_path(matches, written, stance)


def _number(value: object) -> float | None:
    try:
        number = float(value) if type(value) in (int, float, str) else math.nan  # type: ignore[arg-type]
    except ValueError:
        return None
    return None if math.isnan(number) else number


def _equals(written: str, stance: Stance) -> Test:
    if stance.kind == "path":
        if stance.wary and stance.recursive:
            return _on_path(lambda path: within(_clean(written, stance), path), written, stance)
        return _on_path(_clean(written, stance).__eq__, written, stance)
    if stance.kind == "command":
        words = words_of(written)
        return _on_text(lambda text: words is not None and text == line_of(words), stance)
    truth, number = _TRUTHS.get(written.lower()), _number(written)

    def test(value: Value) -> bool:
        if isinstance(value.given, bool):
            return value.given is truth
        return value.text == written or (isinstance(value.given, int | float) and value.given == number)

    return test


def _range(least: float | None, most: float | None, stance: Stance) -> Test:
    def test(value: Value) -> bool:
        if (number := _number(value.given)) is None:
            return stance.wary
        return (least is None or number >= least) and (most is None or number <= most)

    return test


def prefixes(written: str | list[Any]) -> list[tuple[str, ...]]:
    """The alternatives under `argv_prefix`. One that is no plain command has no words."""
    if isinstance(written, list) and all(isinstance(word, str) for word in written):
        return [tuple(written)]
    return [tuple(each) if isinstance(each, list) else words_of(each) or () for each in listed(written)]


def _prefix(words: tuple[str, ...], stance: Stance) -> Test:
    count, plain = len(words), bare(words)
    if not words:
        return lambda _: False
    if stance.wary:
        return lambda value: not value.words() or bare(value.words()[:count]) == plain
    return lambda value: value.words()[:count] == words


def _plain(written: str, stance: Stance) -> Test:
    """A bare value means what suits the argument."""
    if "*" in written:
        return _glob(written, stance)
    if stance.kind == "path" or (stance.kind == "other" and written.endswith("/")):
        return _folder(written, stance)
    if stance.kind == "command" and stance.wary:
        return _prefix(words_of(written) or (), stance)
    return _equals(written, stance)


def value_test(condition: Condition, stance: Stance) -> Test:
    """Raises ValueError for a glob or regex that is wrong."""
    if not isinstance(condition, ArgumentTest):
        return _any_of([_plain(each, stance) for each in listed(condition)])
    ranged = condition.min is not None or condition.max is not None
    alternatives = [
        [_folder(each, stance) for each in listed(condition.folder)],
        [_glob(each, stance) for each in listed(condition.glob)],
        [_on_text(searcher(each), stance) for each in listed(condition.regex)],
        [_equals(each, stance) for each in listed(condition.equals)],
        [_equals(each, stance) for each in listed(condition.one_of)],
        [_prefix(words, stance) for words in prefixes(condition.argv_prefix)]
        if condition.argv_prefix
        else [],
        [_range(condition.min, condition.max, stance)] if ranged else [],
    ]
    return _all_of([_any_of(tests) for tests in alternatives if tests])


def call_test(name: str, condition: Condition, stance: Stance) -> Callable[[Facts], bool]:
    test = value_test(condition, stance)

    def for_one(call: Facts) -> bool:
        for value in call.values(name):  # noqa: SIM110
            if value is not None and test(value):
                return True
        return False

    def for_all(call: Facts) -> bool:
        values = call.values(name)
        for value in values:
            if value is None or not test(value):
                return False
        return bool(values)

    return for_one if stance.wary else for_all
