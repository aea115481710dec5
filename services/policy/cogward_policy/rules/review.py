"""What `policy check` says: the error in a file, or the rules that will not do what they seem to."""

import posixpath
import re
from collections.abc import Hashable, Iterator
from typing import Any

from cogward_policy.rules.conditions import listed, prefixes, within
from cogward_policy.rules.facts import ALL_PATHS, words_of
from cogward_policy.rules.policy import BUILT_IN, Rule
from cogward_policy.rules.reading import read_file, written_paths
from cogward_policy.rules.sieve import Sieve, in_order
from cogward_proto import catalog
from cogward_proto.errors import RefusedError, did_you_mean
from cogward_proto.policies import ArgumentTest, Condition, PolicyCheck, PolicyFile, PolicyProblem
from cogward_proto.tools import Tool
from cogward_settings.documents import Document

_GLOB = re.compile(r"[*?\[]")


def _only(condition: Condition, key: str) -> Any:
    """The value of a condition's one key, if it has no other."""
    value = getattr(condition, key, None)
    return value if value and condition == ArgumentTest(**{key: value}) else None


class _Extent:
    """What one condition surely takes in, and what it surely keeps within."""

    def __init__(self, name: str, condition: Condition) -> None:
        plain = [] if isinstance(condition, ArgumentTest) else written_paths(name, condition)
        folders, argv = listed(_only(condition, "folder")) or plain, getattr(condition, "argv_prefix", None)
        self._name, self._condition = name, condition
        self._whole_folders = [posixpath.normpath(each) for each in folders if "*" not in each]
        self._paths = [posixpath.normpath(each) for each in written_paths(name, condition)]
        self._starts = prefixes(argv) if argv else []
        self._whole_starts = self._starts if _only(condition, "argv_prefix") else []

    def takes_in(self, other: "_Extent") -> bool:
        if self._whole_folders and other._paths:
            return all(any(within(path, top) for top in self._whole_folders) for path in other._paths)
        if self._whole_starts and other._starts:
            return all(any(words[: len(s)] == s for s in self._whole_starts) for words in other._starts)
        return self._condition == other._condition

    def filed_under(self) -> list[Hashable]:
        """One of these is among the `sought` keys of whatever this takes in."""
        return self._keys([*self._whole_folders, *self._whole_starts])

    def sought(self) -> list[Hashable]:
        above = [path[:end] for path in self._paths[:1] for end, c in enumerate(f"{path}/") if c == "/"]
        starts = [words[:end] for words in self._starts[:1] for end in range(len(words) + 1)]
        return self._keys([".", "/", *above, *starts])

    def _keys(self, places: list[Hashable]) -> list[Hashable]:
        return [(self._name, key) for key in (repr(self._condition), *places)]


def _takes_in(wide: dict[str, _Extent], narrow: dict[str, _Extent]) -> bool:
    return all(name in narrow and extent.takes_in(narrow[name]) for name, extent in wide.items())


def _effects_cover(early: Rule, late: Rule) -> bool:
    if not early.effects or (
        late.effects and late.effects <= early.effects and (early.wary or not late.wary)
    ):
        return True
    tools = [catalog.tools().get(name) for name in late.tools]
    return bool(tools) and all(
        tool and not early.passes_over(tool, tool.effects) and (early.wary or not tool.more_effects)
        for tool in tools
    )


def _shadows(early: Rule, late: Rule) -> bool:
    """Whether the earlier rule is about every tool that the later one is. In doubt, it does not."""
    if early.tools and "*" not in early.tools:
        named = (name in early.tools or (not _GLOB.search(name) and early.names(name)) for name in late.tools)
        if not (late.tools and all(named)):
            return False
    if early.servers:
        on_them = (s in early.servers or ("*" in early.servers and s != BUILT_IN) for s in late.servers)
        if not (late.servers and all(on_them)):
            return False
    return _effects_cover(early, late)


class _Earlier:
    """The rules so far, filed by tool, server and argument, so that a rule is held against few of them."""

    def __init__(self) -> None:
        self._rules: list[tuple[Rule, dict[str, _Extent]]] = []
        self._tools, self._servers, self._arguments = Sieve(), Sieve(), Sieve()

    def _suspects(self, late: Rule, extents: dict[str, _Extent]) -> int:
        tool = late.tools[0].casefold() if late.tools else ""
        return (
            self._tools.under(tool[:end] for end in range(len(tool) + 1))
            & self._servers.under(["*", *late.servers[:1]])
            & self._arguments.under([None, *(key for extent in extents.values() for key in extent.sought())])
        )

    def add(self, late: Rule) -> Rule | None:
        """Gives the first rule that takes all of this one's calls."""
        extents = {name: _Extent(name, each) for name, each in late.conditions.items()}
        suspects = map(self._rules.__getitem__, in_order(self._suspects(late, extents)))
        found = next(
            (rule for rule, wide in suspects if _takes_in(wide, extents) and _shadows(rule, late)), None
        )
        number = len(self._rules)
        self._rules.append((late, extents))
        self._tools.file(number, [_GLOB.split(name.casefold())[0] for name in late.tools] or [""])
        self._servers.file(number, late.servers or ["*"])
        self._arguments.file(number, next((extent.filed_under() for extent in extents.values()), [None]))
        return found


def _about_tool(rule: Rule, tool: Tool[Any]) -> Iterator[str]:
    known = tool.schema.get("properties", {})
    for name in rule.conditions:
        if name != ALL_PATHS and name.partition(".")[0] not in known:
            yield f"can never match {tool.name}, which has no argument {name!r}{did_you_mean(name, known)}"
    if not tool.more_effects and (why := rule.passes_over(tool, tool.effects)):
        yield f"can never match {tool.name}: {why}"
    if tool.always_asks and not rule.wary:
        yield f"cannot waive approval of {tool.name}, which always asks"
    command = rule.conditions.get(tool.command or "")
    if any(isinstance(line, str) and not words_of(line) for line in listed(command)):
        yield "names a command that needs a shell; those are always denied, so it can never match"


def _about_tools(rule: Rule) -> Iterator[str]:
    tools = {name: tool for name, tool in catalog.tools().items() if tool.audience != "people"}
    for name in rule.tools if rule.servers in ((), (BUILT_IN,)) else ():
        if name in tools:
            yield from _about_tool(rule, tools[name])
        elif not _GLOB.search(name) and not name.startswith("gear_") and not any(map(rule.names, tools)):
            hint = did_you_mean(name, tools) or "; if it is an MCP tool, name its `server` too"
            yield f"can never match a built-in tool: none is named {name!r}{hint}"


def _about_conditions(rule: Rule) -> Iterator[str]:
    for name, condition in rule.conditions.items():
        if any(path.startswith("/") for path in written_paths(name, condition)):
            yield "has an absolute path, which fits one workspace's folder at most; write it from the root"
        patterns = listed(getattr(condition, "regex", None))
        if not rule.wary and any("^" not in each and not each.endswith("$") for each in patterns):
            yield "allows any value that holds its regex anywhere; anchor it with ^ and $"


def _warnings(file: Document[PolicyFile], rules: list[Rule]) -> Iterator[tuple[int, str]]:
    first_of: dict[str, Rule] = {}
    earlier = _Earlier()
    for number, rule in enumerate(rules):
        found = [*_about_tools(rule), *_about_conditions(rule)]
        if early := earlier.add(rule):
            found.append(f"can never match: {early.ruling.rule!r} on line {early.line} takes its calls first")
        if (first := first_of.setdefault(rule.ruling.rule, rule)) is not rule:
            found.append(
                f"has the name of the rule on line {first.line}, so the audit cannot tell them apart"
            )
        if ("rules", number, "arguments") in file.lines and not file.value.rules[number].arguments:
            found.append("has nothing under `arguments`, so it matches whatever they are")
        yield from ((rule.line, f"the rule {rule.ruling.rule!r} {text}") for text in found)


def review(text: str, name: str, *, of_workspace: bool = False) -> PolicyCheck:
    try:
        file, policy = read_file(text, name)
    except RefusedError as error:
        line = re.match(r":(\d+):", error.message.removeprefix(name))
        return PolicyCheck(False, 0, [PolicyProblem("error", int(line[1]) if line else 1, error.message)])
    found = list(_warnings(file, policy.rules))
    if of_workspace and ("default_action",) not in file.lines:
        hint = "add `default_action: ALLOW` to leave them to the install's policy"
        found.insert(0, (1, f"calls that match no rule here are denied; {hint}"))
    warnings = [PolicyProblem("warning", line, f"{name}:{line}: {text}") for line, text in found]
    return PolicyCheck(True, len(policy.rules), warnings)
