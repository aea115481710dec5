"""From a policy file to a Policy. Whatever could make a rule mean less than it says is an error."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import msgspec

from cogward_boundaries.patterns import bounded_together
from cogward_boundaries.redaction import redact
from cogward_policy.rules.conditions import Stance, listed, prefixes, value_test
from cogward_policy.rules.facts import ALL_PATHS
from cogward_policy.rules.policy import DEFAULT_RULE, Policy, Rule, Ruling
from cogward_proto.errors import RefusedError
from cogward_proto.policies import (
    MAX_CONDITION,
    MAX_POLICY,
    MAX_TERMS,
    ArgumentTest,
    Condition,
    PolicyFile,
    PolicyRule,
)
from cogward_settings import documents
from cogward_settings.documents import Document, Where

_SAYS = {"ALLOW": "allows this", "PROMPT": "asks for approval of this", "DENY": "forbids this"}
_EMPTY = "is empty; give it a value, or remove it to match everything"
_RUN_TOGETHER = re.compile(f"({'|'.join(ArgumentTest.__struct_fields__)}):")
_NOT_A_PATH = re.compile(r"\\|^~(/|$)|(^|/)\.\.(/|$)")


def _blank(value: Any) -> bool:
    if isinstance(value, list):
        return not value or any(map(_blank, value))
    return value is None or (isinstance(value, str) and not value.strip())


def _refuse_blanks(file: Document[PolicyFile], given: Any, keys: list[str], where: Where) -> None:
    """The reader takes an empty key for one left out, which here would drop a condition."""
    for key in keys:
        value = getattr(given, key)
        if (*where, key) in file.lines and _blank(value) and (key, value) != ("equals", ""):
            raise file.error(f"{key} {_EMPTY}", *where, key)


def written_paths(name: str, condition: Condition) -> list[str]:
    """The texts in a condition that are surely meant as paths."""
    for_paths = name in (ALL_PATHS, "path", "paths", "cwd")
    if not isinstance(condition, ArgumentTest):
        return listed(condition) if for_paths else []
    others = (condition.glob, condition.equals, condition.one_of) if for_paths else ()
    return [text for value in (condition.folder, *others) for text in listed(value)]


def _fault(name: str, condition: Condition) -> str | None:
    test = condition if isinstance(condition, ArgumentTest) else ArgumentTest(one_of=listed(condition))
    texts = [
        text for value in msgspec.structs.astuple(test) for item in listed(value) for text in listed(item)
    ]
    if any(isinstance(text, str) and len(text) > MAX_CONDITION for text in texts):
        return f"a value here has more than {MAX_CONDITION} characters"
    if any(map(_NOT_A_PATH.search, written_paths(name, condition))):
        return "write a path from the workspace's root, with / between folders and no .. or ~"
    if not isinstance(condition, ArgumentTest) and any(map(_RUN_TOGETHER.match, listed(condition))):
        return "put a space after the colon, as in {folder: src}"
    if any("*" in folder for folder in listed(test.folder)):
        return "a folder takes no *; use `glob`"
    if test.min is not None and test.max is not None and test.min > test.max:
        return "min is above max"
    if test.argv_prefix and any(not words or " " in words[0] for words in prefixes(test.argv_prefix)):
        return "argv_prefix is the words of one command, as in [git, status], or several, as in [[ls], [git, log]]"
    try:
        value_test(condition, Stance("path", wary=True))
        value_test(condition, Stance("path", wary=False))
        value_test(condition, Stance("other", wary=False))
    except ValueError as error:
        return str(error)
    return None


def _condition(file: Document[PolicyFile], name: str, condition: Condition | None, where: Where) -> Condition:
    if isinstance(condition, ArgumentTest):
        _refuse_blanks(file, condition, list(ArgumentTest.__struct_fields__), where)
    if condition is None or _blank(condition) or condition == ArgumentTest():
        raise file.error(f"{where[-1]} {_EMPTY}", *where)
    if fault := _fault(name, condition):
        raise file.error(f"{where[-1]}: {fault}", *where)
    return condition


def _names(file: Document[PolicyFile], written: str | list[str] | None, where: Where) -> tuple[str, ...]:
    for name in listed(written):
        if re.search(r"[,|{]|\s", name.strip()) or len(name) > MAX_CONDITION:
            raise file.error(f"{where[-1]} takes one name or glob, or a list of them such as [a, b]", *where)
    return tuple(name.strip() for name in listed(written))


def _ruling(file: Document[PolicyFile], written: PolicyRule, number: int) -> Ruling:
    approvers = tuple(sorted(set(listed(written.approvers))))
    if approvers and written.action != "PROMPT":
        raise file.error("only a PROMPT rule has approvers", "rules", number, "approvers")
    if "requester" in approvers and "other" in approvers:
        message = "one person must meet all the approvers, and nobody is both requester and other"
        raise file.error(message, "rules", number, "approvers")
    name = written.name.strip() or f"rule_{number + 1}"
    reason = " ".join("".join(c if c.isprintable() else " " for c in written.reason).split()).rstrip(".")
    return Ruling(
        written.action, name, reason or f"the rule {name} {_SAYS[written.action]}", written.risk, approvers
    )


def _rule(file: Document[PolicyFile], number: int) -> Rule:
    written, where = file.value.rules[number], ("rules", number)
    _refuse_blanks(file, written, ["tool", "server", "effects", "paths", "approvers"], where)
    conditions = {
        name: _condition(file, name, condition, (*where, "arguments", name))
        for name, condition in written.arguments.items()
    }
    if written.paths is not None:
        conditions[ALL_PATHS] = _condition(file, ALL_PATHS, written.paths, (*where, "paths"))
    if not (written.tool or written.server or written.effects or written.paths):
        raise file.error(
            'a rule needs tool, server, effects or paths; for every call write tool: "*"', *where
        )
    return Rule(
        _ruling(file, written, number),
        file.line(*where),
        _names(file, written.tool, (*where, "tool")),
        _names(file, written.server, (*where, "server")),
        frozenset(listed(written.effects)),
        conditions,
    )


@bounded_together()
def read_file(text: str, name: str) -> tuple[Document[PolicyFile], Policy]:
    if len(text) > MAX_POLICY:
        raise RefusedError("too_large", f"{name} is longer than {MAX_POLICY:,} characters")
    if redact(text) != text:
        raise RefusedError("invalid", f"{name} holds a key or token, and policies are logged; take it out")
    file = documents.parse(text, PolicyFile, name)
    if not {("rules",), ("default_action",)} & file.lines.keys():
        raise file.error("this policy is empty; give it `rules` or a `default_action`")
    if len(file.lines) > MAX_TERMS:
        raise RefusedError("too_large", f"{name} has more than {MAX_TERMS:,} keys and values")
    default = Ruling(file.value.default_action, DEFAULT_RULE, "no rule of the policy matches this call")
    return file, Policy([_rule(file, number) for number in range(len(file.value.rules))], default)


@lru_cache(128)
def read(text: str, name: str = "policy") -> Policy:
    return read_file(text, name)[1]


@cache
def default_text() -> str:
    return files(__package__).joinpath("default.yaml").read_text("utf-8")
