"""What a model is sent, before it is put in a provider's format."""

from uuid import UUID

from cogward_proto.messages import Message
from cogward_proto.tools import Json


class UserTurn(Message, frozen=True, tag="user"):
    text: str


class CallMade(Message, frozen=True):
    """A call with its one result, so that neither can be sent without the other."""

    id: UUID
    tool: str
    arguments: str  # Always a JSON object.
    result: str
    failed: bool


class AgentTurn(Message, frozen=True, tag="agent"):
    text: str
    calls: list[CallMade]
    model: str
    reasoning: Json | None = None


Turn = UserTurn | AgentTurn


class ToolOffer(Message, frozen=True):
    name: str
    description: str
    parameters: Json


class Prompt(Message, frozen=True):
    system: str
    tools: list[ToolOffer]
    turns: list[Turn]
