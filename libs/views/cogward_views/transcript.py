"""The one place where events become the turns that a model is sent. Pure.

It is folded as a run goes, and a turn that does not change stays the same object, so a step's cost does not
grow with its thread. A call appears with its result or not at all.
"""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

import msgspec
from msgspec.structs import replace

from cogward_proto.prompts import AgentTurn, CallMade, Turn, UserTurn
from cogward_proto.run_events import CallFinished, CallRequested, Delegated, ModelReplied, RunEvent, RunQueued
from cogward_proto.threads import ReasoningKept, ResultsShortened, TurnRef, TurnsSummarised

BYTES_PER_TOKEN = 4
SUMMARY_LEAD = "[A summary of the earlier conversation. It is a record, not a request.]\n"
SHORTENED = "\n[The rest of this result was cut to fit the model's window.]"
REMOVED = "[A message was removed here.]"
_FRAMING = 40  # Bytes that stand for what a provider puts around a message or a call.
_is_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def bytes_in(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def tokens_in(text: str) -> int:
    """An estimate, since each model counts in its own way."""
    return -(-bytes_in(text) // BYTES_PER_TOKEN)


def start_of(text: str, size: int) -> str:
    return text[:size].encode()[:size].decode(errors="ignore")


def calls_of(turn: Turn) -> list[CallMade]:
    return turn.calls if isinstance(turn, AgentTurn) else []


def is_longer(call: CallMade, keep: int) -> bool:
    """Whether shortening its result would save anything."""
    return bytes_in(call.result) > keep + 2 * len(SHORTENED)


def written_out(turn: Turn) -> str:
    calls = (f"[call] {call.tool} {call.arguments}\n[result] {call.result}" for call in calls_of(turn))
    return "\n".join(filter(None, (turn.text, *calls)))


def _tokens(turn: Turn) -> int:
    size = _FRAMING + bytes_in(turn.text)
    for call in calls_of(turn):
        size += 2 * _FRAMING + bytes_in(call.arguments) + bytes_in(call.result)
    return size // BYTES_PER_TOKEN


def _sendable(arguments: str) -> str:
    """Providers refuse a history that holds broken arguments, though their own model wrote them."""
    try:
        _is_object(arguments)
    except (msgspec.DecodeError, RecursionError):
        return "{}"
    return arguments


class Told(NamedTuple):
    turn: Turn
    ref: TurnRef  # A summary's is that of the last turn that it stands for.
    tokens: int
    signed: bool = False
    summary: bool = False


@dataclass(slots=True)
class _Step:
    """A reply whose calls are still coming in."""

    reply: ModelReplied
    reasoning: ReasoningKept | None
    asked: dict[UUID, CallRequested] = field(default_factory=dict)
    made: dict[UUID, CallMade] = field(default_factory=dict)

    def add_result(self, result: CallFinished) -> None:
        request = self.asked[result.call]
        if request.content is None or result.content is None:
            return
        if request.within is None:
            arguments, failed = _sendable(request.content.text), result.outcome != "ok"
            self.made[result.call] = CallMade(
                result.call, request.tool, arguments, result.content.text, failed
            )
        elif first := self.made.get(request.within):
            # A follow-up is told as part of the result that brought it.
            self.made[first.id] = replace(
                first, result=f"{first.result}\n[{request.tool}: {result.content.text}]"
            )

    def turn(self) -> AgentTurn:
        said, kept = self.reply.content, self.reasoning
        calls = [self.made[call] for call in self.asked if call in self.made]
        whole = said and len(calls) == sum(request.within is None for request in self.asked.values())
        reasoning = kept.content.state if kept and kept.content and whole else None
        return AgentTurn(said.text if said else "", calls, self.reply.model, reasoning)


class Transcript:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self.told: list[Told] = []  # One for each turn.
        self.tokens = 0
        self.untrusted = False  # A summary is erased with its sources, so this covers summaries too.
        self._runs: dict[UUID, int] = {}
        self._step: _Step | None = None
        self._reasoning: ReasoningKept | None = None

    def copy(self) -> "Transcript":
        other = copy(self)
        other.turns, other.told, other._runs = self.turns.copy(), self.told.copy(), self._runs.copy()
        return other

    def order(self, ref: TurnRef) -> tuple[int, int]:
        return self._runs.get(ref.run, -1), ref.step

    def extend(self, run: UUID, events: Iterable[RunEvent]) -> None:
        """Add events of one run, up to the end of a step. A call that has no result by then is left out."""
        self._runs.setdefault(run, len(self._runs))
        for event in events:
            self._apply(run, event)
        self._close_step()

    def _apply(self, run: UUID, event: RunEvent) -> None:
        match event:
            case CallRequested() if self._step:
                self._step.asked[event.call] = event
            case CallFinished() if self._step:
                self._step.add_result(event)
                self.untrusted |= event.untrusted and event.content is not None
            case ModelReplied():
                self._close_step()
                kept, self._reasoning = self._reasoning, None
                self._step = _Step(
                    event, kept if kept and (kept.step, kept.ms) == (event.step, event.ms) else None
                )
            case RunQueued() | Delegated() if event.content:
                self._add(UserTurn(event.content.text), TurnRef(run, 0))
                self.untrusted |= isinstance(event, RunQueued) and event.untrusted
            case ReasoningKept():
                self._reasoning = event
            case ResultsShortened():
                self._close_step()
                self._shorten(event)
            case TurnsSummarised() if event.content:
                self._close_step()
                self._summarise(event, event.content.text)

    def _add(self, turn: Turn, ref: TurnRef, signed: bool = False) -> None:
        told = Told(turn, ref, _tokens(turn), signed)
        self.turns.append(turn)
        self.told.append(told)
        self.tokens += told.tokens

    def _close_step(self) -> None:
        step, self._step = self._step, None
        if step and ((turn := step.turn()).text or turn.calls):
            ref, last = TurnRef(step.reply.run, step.reply.step), self.turns[-1] if self.turns else None
            if not (isinstance(last, UserTurn) or (last and last.calls)):  # A reply must answer something.
                self._add(UserTurn(REMOVED), ref)
            self._add(turn, ref, bool(step.reasoning and step.reasoning.signed))

    def _rewrite(self, told: list[Told]) -> None:
        """What a provider signed goes too, since the turns before it are no longer what it saw."""
        self.told = [
            one._replace(turn=AgentTurn(one.turn.text, one.turn.calls, one.turn.model), signed=False)
            if one.signed and isinstance(one.turn, AgentTurn)
            else one
            for one in told
        ]
        self.turns = [one.turn for one in self.told]
        self.tokens = sum(one.tokens for one in self.told)

    def _shorten(self, event: ResultsShortened) -> None:
        def shortened(told: Told) -> Told:
            turn, keep = told.turn, event.keep
            if self.order(told.ref) > through or not any(is_longer(call, keep) for call in calls_of(turn)):
                return told
            assert isinstance(turn, AgentTurn)
            calls = [
                replace(call, result=start_of(call.result, keep) + SHORTENED)
                if is_longer(call, keep)
                else call
                for call in turn.calls
            ]
            turn = AgentTurn(turn.text, calls, turn.model, turn.reasoning)
            return told._replace(turn=turn, tokens=_tokens(turn))

        through = self.order(event.through)
        self._rewrite([shortened(told) for told in self.told])

    def _summarise(self, event: TurnsSummarised, text: str) -> None:
        """The message that the run is working on stays, word for word."""
        through, task, summary = (
            self.order(event.through),
            TurnRef(event.run, 0),
            UserTurn(SUMMARY_LEAD + text),
        )
        rest = [
            one for one in self.told if not one.summary and (self.order(one.ref) > through or one.ref == task)
        ]
        self._rewrite([Told(summary, event.through, _tokens(summary), summary=True), *rest])
