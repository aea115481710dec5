"""Narrow ALLOW rules for what people keep approving. None of them would let through a call that was rejected."""

import glob
import posixpath
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from uuid import UUID

import msgspec
import yaml

from cogward_boundaries.redaction import MARK
from cogward_policy.rules.facts import Facts, kind_of
from cogward_policy.rules.policy import BUILT_IN, Policy
from cogward_policy.rules.reading import read_file
from cogward_proto.errors import RefusedError
from cogward_proto.policy_trials import SuggestedRule
from cogward_proto.tools import Effect, Json

_MOST_RULES, _MOST_VALUES, _LONGEST_VALUE, _EXAMPLES = 50, 3, 200, 3


@dataclass(frozen=True)
class Answered:
    call: Facts
    approved: bool
    by: UUID | None


def _texts(call: Facts, name: str) -> list[str]:
    return [value.text for value in call.values(name) if value is not None]


def _area(path: str) -> str:
    """A file's folder; but the file itself at the root or in a dot folder, where its neighbours run as code."""
    folder = posixpath.dirname(path)
    return path if not folder or "/." in f"/{path}" else folder


def _likeness(call: Facts) -> Hashable:
    """Calls are alike if they use one tool with the same arguments, in the same folders, for the same command."""
    tool = call.tool
    command = tuple(_texts(call, tool.command)) if tool.command else ()
    areas = tuple(frozenset(map(str if command else _area, _texts(call, name))) for name in tool.paths)
    return (tool.server, tool.original or tool.name, command, areas, frozenset(call.arguments))


def _one_of(texts: list[str]) -> Json:
    return {"equals": texts[0]} if len(texts) == 1 else {"one_of": texts}


def _conditions(calls: list[Facts]) -> Iterator[tuple[str, Json]]:
    for name in calls[0].arguments:
        texts = sorted({text for call in calls for text in _texts(call, name)})
        kind = kind_of(calls[0].tool, name)
        if kind == "path" and len(texts) > 1:
            areas = sorted(set(map(_area, texts)))
            yield (
                name,
                _one_of(texts) if areas == texts else {"folder": areas[0] if len(areas) == 1 else areas},
            )
        elif texts and (kind != "other" or _is_a_choice(texts, len(calls))):
            yield name, _one_of(texts)


def _is_a_choice(texts: list[str], calls: int) -> bool:
    """Few values that recur, rather than free text."""
    short = all(0 < len(text) <= _LONGEST_VALUE and text.isprintable() and MARK not in text for text in texts)
    return short and len(texts) <= min(_MOST_VALUES, max(1, calls // 2))


def _written(calls: list[Facts], taken: set[str]) -> str:
    tool, conditions = calls[0].tool, dict(_conditions(calls))
    about = [
        value for name in (tool.command, *tool.paths) for value in conditions.get(name or "", {}).values()
    ]
    stem = re.sub(r"[^a-z0-9]+", "_", f"allow {tool.original or tool.name} {about[:1]}".lower())[:56].strip(
        "_"
    )
    name = next(
        each for n in range(1, len(taken) + 2) if (each := f"{stem}_{n}" if n > 1 else stem) not in taken
    )
    taken.add(name)
    rule = {
        "name": name,
        "tool": glob.escape(tool.original or tool.name),
        "server": glob.escape(tool.server or BUILT_IN),
        **({"arguments": conditions} if conditions else {}),
        "action": "ALLOW",
        "reason": f"People approved this {len(calls)} times",
    }
    return yaml.safe_dump([rule], sort_keys=False, allow_unicode=True)


def _is_sound(text: str, calls: list[Facts], rejected: list[Facts]) -> bool:
    try:
        _, alone = read_file(f"rules:\n{text}", "suggestion")
    except RefusedError:
        return False
    allows = lambda call: alone.rule_on(call).action == "ALLOW"  # noqa: E731
    return MARK not in text and all(map(allows, calls)) and not any(map(allows, rejected))


def propose(install: Policy, answers: list[Answered], at_least: int) -> list[SuggestedRule]:
    rejected = [each.call for each in answers if not each.approved]
    groups: defaultdict[tuple[str, Hashable], list[Answered]] = defaultdict(list)
    for each in answers:
        call, ruling = each.call, install.rule_on(each.call)
        # A rule that names approvers, and a change of what agents may reach, are meant to be seen each time.
        deliberate = ruling.approvers or call.tool.always_asks or Effect.CHANGES_SETUP in call.effects
        if each.approved and ruling.action == "PROMPT" and not deliberate:
            groups[ruling.rule, _likeness(call)].append(each)
    taken, found = {rule.ruling.rule for rule in install.rules}, []
    for (before, _), group in sorted(groups.items(), key=lambda item: -len(item[1]))[:_MOST_RULES]:
        calls = [each.call for each in group]
        if len(calls) >= at_least and _is_sound(text := _written(calls, taken), calls, rejected):
            examples = [
                msgspec.json.encode(call.arguments).decode()[:_LONGEST_VALUE] for call in calls[:_EXAMPLES]
            ]
            people = len({each.by for each in group})
            found.append(
                SuggestedRule(
                    text=text, before=before, approvals=len(calls), people=people, examples=examples
                )
            )
    return found
