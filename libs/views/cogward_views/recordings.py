"""One agent's recorded calls, and which of them answers a call in a replay. Pure."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import msgspec

from cogward_boundaries import arguments as checks
from cogward_boundaries import commands, paths
from cogward_proto.agents import DELEGATE
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError
from cogward_proto.replays import CallReplayed
from cogward_proto.run_events import CallFinished, CallRequested, RunEvent
from cogward_proto.tools import Json, Tool


@dataclass(slots=True)
class RecordedCall:
    request: CallRequested
    changes: int  # How many calls before it may have changed something.
    result: CallFinished | None = None
    follow_ups: list[CallRequested | CallFinished] = field(default_factory=list)

    @property
    def usable(self) -> bool:
        """It is not forgotten, and its result is its own rather than news of the run's end."""
        result = self.result
        return bool(self.request.content and result and result.content and result.outcome != "cancelled")

    @property
    def repeatable(self) -> bool:
        return not self.request.exclusive and self.request.tool != DELEGATE.name


Recording = dict[UUID, RecordedCall]  # In the order of their requests.


def recording_of(events: Iterable[RunEvent]) -> Recording:
    """From one run's own events."""
    calls, brought_by, changes = Recording(), dict[UUID, RecordedCall](), 0
    for event in events:
        if isinstance(event, CallRequested) and event.within is None:
            calls[event.call] = RecordedCall(event, changes)
            changes += event.exclusive
        elif isinstance(event, CallRequested) and event.within:
            brought_by[event.call] = calls.get(event.within) or brought_by[event.within]
            brought_by[event.call].follow_ups.append(event)
        elif isinstance(event, CallFinished) and event.call in calls:
            calls[event.call].result = event
        elif isinstance(event, CallFinished):
            brought_by[event.call].follow_ups.append(event)
    return calls


def _whole_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _whole_numbers(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(part) for part in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _as_it_would_run(tool: Tool[Any], given: Json, place: Place) -> Json:
    typed = tool.arguments is not dict
    found: Json = checks.defaults(tool) | given
    if typed:
        found = checks.defaults(tool) | msgspec.to_builtins(msgspec.convert(given, tool.arguments))
    for name in tool.paths:
        if isinstance(value := found.get(name), str):
            found[name] = paths.normalize(value, place)
        elif isinstance(value, list):
            found[name] = [paths.normalize(one, place) if isinstance(one, str) else one for one in value]
    if tool.command and isinstance(line := found.get(tool.command), str):
        found[tool.command] = commands.parse(line)
    return found


def normalised(tool: Tool[Any] | None, text: str, place: Place) -> bytes:
    """The same for two spellings of one call. Arguments that the tool would refuse stay as they are."""
    try:
        given = checks.parse(text)
    except RefusedError:
        return text.encode()
    with suppress(RefusedError, msgspec.ValidationError):
        given = _as_it_would_run(tool, given, place) if tool else given
    return msgspec.json.encode(_whole_numbers(given), order="sorted")


def _changes_after(recording: Recording, done: Iterable[CallReplayed]) -> int:
    made = (recording[call.recorded] for call in done if call.recorded)
    return max((call.changes + 1 for call in made if call.request.exclusive), default=0)


def _choose(alike: list[RecordedCall], used: set[UUID | None], changes: int) -> RecordedCall | None:
    """The one made nearest to this state of things. A call that may change something answers only once."""
    fresh = [call for call in alike if call.request.call not in used]
    again = [call for call in reversed(alike) if call.request.call in used and call.repeatable]
    return min((*fresh, *again), key=lambda call: abs(call.changes - changes), default=None)


class Matcher:
    """It spells out the recorded calls of a tool once, so it holds while the tools and the place do."""

    def __init__(self, recording: Recording, tools: Mapping[str, Tool[Any]], place: Place) -> None:
        self._recording, self._tools, self._place = recording, tools, place
        self._spellings: dict[str, dict[bytes, list[RecordedCall]]] = {}

    def _spelling(self, call: CallRequested) -> bytes:
        return normalised(self._tools.get(call.tool), call.content.text if call.content else "", self._place)

    def _alike(self, call: CallRequested) -> list[RecordedCall]:
        if call.tool not in self._spellings:
            spellings = self._spellings[call.tool] = {}
            for one in self._recording.values():
                if one.usable and one.request.tool == call.tool:
                    spellings.setdefault(self._spelling(one.request), []).append(one)
        return self._spellings[call.tool].get(self._spelling(call), [])

    def answers(
        self, earlier: Sequence[CallReplayed], calls: Iterable[CallRequested]
    ) -> Iterator[CallReplayed]:
        used, changes = {one.recorded for one in earlier}, _changes_after(self._recording, earlier)
        for call in calls:
            found = _choose(self._alike(call), used, changes)
            answer = CallReplayed(
                run=call.run,
                tool=call.tool,
                recorded=found.request.call if found else None,
                reordered=found is not None and found.changes != changes,
                content=call.content,
            )
            used.add(answer.recorded)
            changes = max(changes, _changes_after(self._recording, [answer]))
            yield answer
