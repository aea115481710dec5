"""What a model is sent, before it is put in a provider's format.

A turn or an offer keeps its encoded bytes in its `__dict__`, so one that was sent is never changed.
"""

from uuid import UUID

from cogward_proto.messages import Message
from cogward_proto.tools import Json


class UserTurn(Message, frozen=True, tag="user", dict=True):
    text: str


class CallMade(Message, frozen=True):
    """A call with its one result, so that neither can be sent without the other."""

    id: UUID
    tool: str
    arguments: str  # Always a JSON object.
    result: str
    failed: bool


class AgentTurn(Message, frozen=True, tag="agent", dict=True):
    text: str
    calls: list[CallMade]
    model: str
    reasoning: Json | None = None


Turn = UserTurn | AgentTurn


class ToolOffer(Message, frozen=True, dict=True):
    name: str
    description: str
    parameters: Json


class Prompt(Message, frozen=True):
    system: str
    tools: list[ToolOffer]
    turns: list[Turn]
