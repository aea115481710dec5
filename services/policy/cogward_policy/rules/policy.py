"""One policy, ready to be applied: the first rule that matches wins."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import Any, NamedTuple

from cogward_policy.rules.clues import Clues, clues_in, clues_of
from cogward_policy.rules.conditions import Stance, call_test
from cogward_policy.rules.facts import ALL_PATHS, Facts, kind_of
from cogward_policy.rules.sieve import Sieve, in_order
from cogward_proto.decisions import Action, Approver, Risk
from cogward_proto.policies import Condition
from cogward_proto.tools import Effect, Tool

BUILT_IN = "builtin"  # As a rule's `server`: the tools that are on none.
DEFAULT_RULE = "default_action"
_MOST_TOOLS = 4096
_FEW = 8  # Rules. Trying so many is as quick as sifting them.
_HARMLESS = frozenset({Effect.READS, Effect.SAFE_TO_REPEAT, Effect.RETURNS_UNTRUSTED})
_BRINGS = {Effect.RUNS_COMMANDS: Effect.WRITES_FILES, Effect.CHANGES_SETUP: Effect.CHANGES_STATE}


class Ruling(NamedTuple):
    action: Action
    rule: str
    reason: str
    risk: Risk | None = None
    approvers: tuple[Approver, ...] = ()


@dataclass(frozen=True, eq=False)
class Rule:
    ruling: Ruling
    line: int
    tools: tuple[str, ...]
    servers: tuple[str, ...]
    effects: frozenset[Effect]
    conditions: dict[str, Condition]

    @property
    def wary(self) -> bool:
        return self.ruling.action != "ALLOW"

    def names(self, name: str) -> bool:
        if self.wary:
            return any(fnmatchcase(name.lower(), glob.lower()) for glob in self.tools)
        return any(fnmatchcase(name, glob) for glob in self.tools)

    def _serves(self, server: str | None) -> bool:
        if server is None:
            return BUILT_IN in self.servers
        if self.wary:
            return any(fnmatchcase(server.lower(), glob.lower()) for glob in self.servers)
        return any(fnmatchcase(server, glob) for glob in self.servers if glob != BUILT_IN)

    def passes_over(self, tool: Tool[Any], effects: frozenset[Effect]) -> str | None:
        """Why this rule is not about a tool, whatever its arguments."""
        if self.tools and not (self.names(tool.name) or (tool.original and self.names(tool.original))):
            return f"the tool is not {' or '.join(self.tools)}"
        if self.servers and not self._serves(tool.server):
            return f"the tool is not on the server {' or '.join(self.servers)}"
        if self.effects and self.effects.isdisjoint(effects):
            return f"the call's effects do not include {' or '.join(sorted(self.effects))}"
        if self.effects and not self.wary:
            covered = self.effects | _HARMLESS | {_BRINGS[each] for each in self.effects & _BRINGS.keys()}
            if more := effects - covered:
                return f"the call also has the effect {', '.join(sorted(more))}"
        return None

    def _stance(self, tool: Tool[Any], name: str) -> Stance:
        kind = kind_of(tool, name)
        return Stance(kind, self.wary, recursive=tool.recursive and kind == "path", walks=tool.server is None)

    def tests(self, tool: Tool[Any]) -> dict[str, Callable[[Facts], bool]]:
        return {
            name: call_test(name, each, self._stance(tool, name)) for name, each in self.conditions.items()
        }

    def clues(self, tool: Tool[Any]) -> tuple[str, list[Clues]]:
        """The first argument whose test has some, and those."""
        found = ((name, clues_of(each, self._stance(tool, name))) for name, each in self.conditions.items())
        return next((each for each in found if each[1]), ("", []))

    def mismatch(self, call: Facts) -> str | None:
        if why := self.passes_over(call.tool, call.effects):
            return why
        for name, test in self.tests(call.tool).items():
            if not test(call):
                what = "the paths" if name == ALL_PATHS else f"the argument {name}"
                return f"its test of {what} fails" if any(call.values(name)) else f"the call lacks {what}"
        return None


Candidate = tuple[list[Callable[[Facts], bool]], Ruling]


class Shortlist:
    """What a policy comes down to for one tool: the rules that test its arguments, and what holds otherwise."""

    def __init__(self, tool: Tool[Any], rules: list[Rule], otherwise: Ruling) -> None:
        # The arguments that can make a difference.
        self.tested = frozenset(name for rule in rules for name in rule.conditions)
        self._otherwise = otherwise
        self._all: list[Candidate] = [(list(rule.tests(tool).values()), rule.ruling) for rule in rules]
        self._clueless = 0
        self._by_clue: dict[str, Sieve] = {}  # For each argument.
        found = [rule.clues(tool) for rule in rules] if len(rules) > _FEW else []
        uses = Counter(clue for _, alternatives in found for clues in alternatives for clue in clues)
        for number, (name, alternatives) in enumerate(found):
            if alternatives:
                rarest = (min(clues, key=uses.__getitem__) for clues in alternatives)
                self._by_clue.setdefault(name, Sieve()).file(number, rarest)
            else:
                self._clueless |= 1 << number

    def _candidates(self, call: Facts) -> Iterable[Candidate]:
        if not self._by_clue:
            return self._all
        rules = self._clueless
        for name, sieve in self._by_clue.items():
            if (clues := clues_in(call.values(name), kind_of(call.tool, name))) is None:
                return self._all
            rules |= sieve.under(clues)
        return map(self._all.__getitem__, in_order(rules))

    def rule_on(self, call: Facts) -> Ruling:
        for tests, ruling in self._candidates(call):
            for test in tests:
                if not test(call):
                    break
            else:
                return ruling
        return self._otherwise


@dataclass(frozen=True, eq=False)
class Policy:
    rules: list[Rule]
    default: Ruling
    _index: dict[Hashable, Shortlist] = field(default_factory=dict)

    def shortlist(self, tool: Tool[Any], effects: frozenset[Effect]) -> Shortlist:
        key = (tool.name, tool.server, tool.original, tool.paths, tool.recursive, effects)
        if (known := self._index.get(key)) is None:
            if len(self._index) >= _MOST_TOOLS:
                self._index.clear()
            about = [rule for rule in self.rules if rule.passes_over(tool, effects) is None]
            testing = list(takewhile(lambda rule: rule.conditions, about))
            otherwise = about[len(testing)].ruling if len(about) > len(testing) else self.default
            known = self._index[key] = Shortlist(tool, testing, otherwise)
        return known

    def rule_on(self, call: Facts) -> Ruling:
        return self.shortlist(call.tool, call.effects).rule_on(call)
