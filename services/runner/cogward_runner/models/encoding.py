"""Requests are joined from parts that are each encoded once, so that a long history is only copied."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from cogward_proto.models import Model, Provider
from cogward_proto.prompts import AgentTurn, ToolOffer, Turn
from cogward_proto.tools import Json

P = TypeVar("P", Turn, ToolOffer)
T = TypeVar("T")
encode = msgspec.json.Encoder().encode


@dataclass(frozen=True, slots=True)
class Addressee:
    provider: Provider
    model: Model

    @property
    def stamp(self) -> str:
        """Marks reasoning as this model's, even if the catalog's name is later given to another."""
        return f"{self.provider.name}/{self.model.model}"

    def reasoning_in(self, turn: AgentTurn) -> Json:
        state = turn.reasoning
        return state if state and turn.model == self.model.name and state.get("by") == self.stamp else {}

    def encoded(self, parts: Iterable[P], make: Callable[[P, "Addressee"], T]) -> list[T]:
        """The result is kept on the part itself, so it goes when forgotten text does."""
        key = f"{self.provider.kind} {self.model.name} {self.stamp}"
        return [part.__dict__.get(key) or part.__dict__.setdefault(key, make(part, self)) for part in parts]


def function_tool(tool: ToolOffer, _: Addressee) -> bytes:
    parameters = {"type": "object", "properties": {}} | tool.parameters
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return encode({"type": "function", "function": function})


def body(fields: Json, tools: list[bytes], messages: list[bytes]) -> bytes:
    """Servers refuse an empty list of tools, so it is left out."""
    offered = b',"tools":[%b]' % b",".join(tools) if tools else b""
    parts = [*messages] or [b""]  # The frame goes on the two ends, so that the history is copied once.
    parts[0] = b'%b%b,"messages":[%b' % (encode(fields)[:-1], offered, parts[0])
    parts[-1] += b"]}"
    return b",".join(parts)
