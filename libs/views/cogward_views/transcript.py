"""The one function that turns a run's events into what a model is sent."""

from collections.abc import Iterable
from uuid import UUID

import msgspec

from cogward_proto.prompts import AgentTurn, CallMade, Turn, UserTurn
from cogward_proto.run_events import CallFinished, CallRequested, Delegated, ModelReplied, RunEvent, RunQueued

_is_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def _sendable(arguments: str) -> str:
    """Providers refuse a history that holds broken arguments, though their own model wrote them."""
    try:
        _is_object(arguments)
    except (msgspec.DecodeError, RecursionError):
        return "{}"
    return arguments


def transcript(events: Iterable[RunEvent]) -> list[Turn]:
    """Turns for the events of one run. A call appears with its result or not at all."""
    turns: list[Turn] = []
    calls: list[CallMade] = []
    asked: dict[UUID, tuple[list[CallMade], int, CallRequested]] = {}
    for event in events:
        if isinstance(event, CallRequested):
            asked[event.call] = (calls, len(asked), event)
        elif isinstance(event, CallFinished):
            _add_result(asked, event)
        elif isinstance(event, ModelReplied):
            calls, said = [], event.content
            turns.append(
                AgentTurn(said.text if said else "", calls, event.model, said.reasoning if said else None)
            )
        elif isinstance(event, RunQueued | Delegated) and event.content:
            turns.append(UserTurn(event.content.text))
    for turn in turns:
        if isinstance(turn, AgentTurn) and len(turn.calls) > 1:
            turn.calls.sort(key=lambda call: asked[call.id][1])
    return [turn for turn in turns if turn.text or (isinstance(turn, AgentTurn) and turn.calls)]


def _add_result(asked: dict[UUID, tuple[list[CallMade], int, CallRequested]], result: CallFinished) -> None:
    calls, _, request = asked[result.call]
    if request.content is None or result.content is None:
        return
    if request.within is None:
        arguments = _sendable(request.content.text)
        calls.append(
            CallMade(result.call, request.tool, arguments, result.content.text, result.outcome != "ok")
        )
        return
    for n, call in enumerate(calls):  # A follow-up is told as part of the result that brought it.
        if call.id == request.within:
            calls[n] = msgspec.structs.replace(
                call, result=f"{call.result}\n[{request.tool}: {result.content.text}]"
            )
