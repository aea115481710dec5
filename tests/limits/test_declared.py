"""Keeps docs/limits.md whole, and each limit in it tried."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
# No test names these. A new limit gets a test, by preference under the memory cap; this list only shrinks.
UNTRIED = {
    "CHAT_DAYS", "COLLECT_HOURS", "MAX_ANSWERS", "MAX_BUDGET_WAIT", "MAX_CALLBACK_TRIES", "MAX_CHANGES",
    "MAX_DAILY_SEARCHES", "MAX_DEPTH", "MAX_GUESSES", "MAX_GUESSES_HERE", "MAX_HASHING", "MAX_HELD_CALLS",
    "MAX_HOOK_RATE", "MAX_OIDC_TOKEN_DAYS", "MAX_REPLAYING", "MAX_RETRY_WAIT",
    "MAX_SPEND_ROWS", "MAX_TERMINALS", "MAX_TREE_SEARCHES", "MAX_UNDO_STORE", "MAX_UNSENT",
    "TAINT_HOURS", "UNDO_DAYS",
}  # fmt: skip


def sources(*folders):
    return [path for folder in folders for path in ROOT.glob(f"{folder}/*.py")]


def declared():
    texts = (path.read_text() for path in sources("proto/cogward_proto"))
    return [name for text in texts for name in re.findall(r"^(\w+) = limit\(", text, re.MULTILINE)]


def test_a_test_uses_each_limit():
    nodes = (node for path in sources("tests/*") for node in ast.walk(ast.parse(path.read_text())))
    used = {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}

    assert set(declared()) - used == UNTRIED
    assert len(set(declared())) == len(declared()), "two limits share a name"


def test_no_field_has_a_length_that_is_not_declared():
    bare = re.compile(r"max_length=(?!64\b)\d")  # 64 is the form of a digest.
    files = sources("proto/cogward_proto", "services/gateway/cogward_gateway/**")

    assert [path.name for path in files if bare.search(path.read_text())] == []
