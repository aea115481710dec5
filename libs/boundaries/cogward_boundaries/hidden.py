"""Which paths of a workspace no tool may see.

Patterns read as in .gitignore, with three differences that all hide more: case is ignored, a pattern
matches at any depth unless it starts with "/", and "!" uncovers nothing.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from fnmatch import translate
from functools import lru_cache

_Step = Callable[[str], object] | None  # Tests one name; None stands for any number of names.


def fold(text: str) -> str:
    """One form for all the spellings that some file system takes for the same name."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def _matcher(globs: Sequence[str]) -> Callable[[str], object]:
    return re.compile("|".join(translate(glob.replace("[^", "[!")) for glob in globs) or "(?!)").match


def _reaches(steps: Sequence[_Step], names: Sequence[str]) -> bool:
    """Whether the steps match the path or a folder above it. It never backtracks."""
    places = {0}
    for step in steps:
        if step is None:
            places = set(range(min(places), len(names) + 1))
        elif not (places := {at + 1 for at in places if at < len(names) and step(names[at])}):
            return False
    return True


def _globs(pattern: str) -> list[str]:
    return [glob for glob in fold(pattern).split("/") if glob not in ("", ".")]


@lru_cache(maxsize=256)
def suspecter(patterns: tuple[str, ...]) -> Callable[[str], object]:
    """Whether a name could be hidden in a folder that is not. It is far quicker than a test of the whole path."""
    named = (
        [glob for glob in globs if glob != "**"] for globs in map(_globs, map(str.strip, patterns)) if globs
    )
    matches = _matcher([globs[-1] if globs else "*" for globs in named])
    return lambda name: not name.isascii() or matches(name.lower())


@lru_cache(maxsize=256)
def hider(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """`is_hidden` for one list of patterns, for those who test many paths."""
    single: list[str] = []
    nested: list[list[_Step]] = []
    for pattern in map(str.strip, patterns):
        globs = _globs(pattern)
        anchored = pattern.startswith(("/", "./"))
        if len(globs) == 1 and not anchored:
            single += globs
        elif globs:
            steps = [None if glob == "**" else _matcher([glob]) for glob in globs]
            nested.append(steps if anchored else [None, *steps])
    hides_name = _matcher(single)

    @lru_cache(maxsize=256)
    def hides(path: str) -> bool:
        names = [] if path == "." else fold(path).split("/")
        return any(map(hides_name, names)) or (bool(names) and any(_reaches(each, names) for each in nested))

    return hides


def is_hidden(path: str, patterns: Sequence[str]) -> bool:
    """The path is normalized. All that lies below a hidden folder is hidden; the root never is."""
    return hider(tuple(patterns))(path)
