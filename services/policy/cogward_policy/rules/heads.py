"""A path's top folder, or a command's program. Of many rules on one tool, a call meets only those with its head."""

import posixpath

from cogward_boundaries.hidden import fold
from cogward_policy.rules.conditions import listed, prefixes
from cogward_policy.rules.facts import Kind, Value, bare, words_of
from cogward_proto.policies import ArgumentTest, Condition


def head_of(value: Value, kind: Kind) -> str:
    """Empty where any rule could match, as for a search from the root."""
    if kind == "command":
        return bare(value.words()[:1])[0] if value.words() else ""
    head = value.folded_path().partition("/")[0]
    return "" if head == "." else head


def heads_of(condition: Condition, kind: Kind) -> set[str]:
    """A value that passes the condition has one of these heads, or none. Empty where that cannot be said."""
    test = condition if isinstance(condition, ArgumentTest) else None
    plain = [] if test or any("*" in text for text in listed(condition)) else listed(condition)
    if kind == "path":
        folders = listed(test.folder) if test else plain
        heads = {fold(posixpath.normpath(folder)).partition("/")[0] for folder in folders}
    elif kind == "command":
        starts = prefixes(test.argv_prefix) if test and test.argv_prefix else map(words_of, plain)
        heads = {bare(words)[0] if words else "" for words in starts}
    else:
        heads = set()
    return set() if heads & {"", "."} else heads
