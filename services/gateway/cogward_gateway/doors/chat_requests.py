"""What an OpenAI client sends, and what of it this door takes. Pure."""

from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from cogward_proto.agents import Sampling
from cogward_proto.doors import MAX_CHAT_MESSAGES
from cogward_proto.errors import RefusedError

_OWN_TOOLS = "a workspace runs its own tools; turn the client's off, or give it the MCP door"


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[_Part] | None = None
    tool_calls: list[Any] | None = None


class _Format(Struct):
    type: str


class _StreamOptions(Struct):
    include_usage: bool | None = None


class ChatRequest(Struct):
    """Other fields, such as `presence_penalty`, are passed over."""

    model: str
    messages: Annotated[list[_Message], Meta(min_length=1, max_length=MAX_CHAT_MESSAGES)]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    user: str | None = None
    safety_identifier: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    n: int | None = None
    tools: list[Any] | None = None
    functions: list[Any] | None = None
    tool_choice: Any = None
    response_format: _Format | None = None
    modalities: list[str] | None = None
    logprobs: bool | None = None
    stop: str | list[str] | None = None


class Turn(NamedTuple):
    role: str
    text: str


class Conversation(NamedTuple):
    user: str | None  # The client's name for its own user.
    instructions: str
    turns: list[Turn]  # The last is the user's.
    sampling: Sampling | None


def parse(body: bytes) -> ChatRequest:
    try:
        asked = msgspec.json.decode(body, type=ChatRequest)
    except msgspec.DecodeError as error:
        raise RefusedError("invalid", f"this is not a chat completion request: {error}") from None
    unsupported = {
        f"`tools` is not supported: {_OWN_TOOLS}": (asked.tools or asked.functions)
        and asked.tool_choice != "none",
        "`n` must be 1; send the request again for another answer": asked.n not in (None, 1),
        "`response_format` must be text; ask for a format in the message": (
            asked.response_format and asked.response_format.type != "text"
        ),
        "`modalities` must be text": asked.modalities not in (None, ["text"]),
        "`logprobs` is not supported": asked.logprobs,
        "`stop` is not supported": asked.stop,
    }
    if refusal := next((why for why, given in unsupported.items() if given), None):
        raise RefusedError("invalid", refusal)
    return asked


def _text(n: int, message: _Message) -> str:
    if message.role in ("tool", "function") or message.tool_calls:
        raise RefusedError("invalid", f"messages[{n}] is part of a tool call: {_OWN_TOOLS}")
    if not isinstance(message.content, list):
        return message.content or ""
    if other := next((part.type for part in message.content if part.type != "text"), None):
        raise RefusedError(
            "invalid", f"messages[{n}] has a part of type {other[:40]!r}; only text is supported"
        )
    return "\n".join(part.text for part in message.content)


def _sampling(asked: ChatRequest) -> Sampling | None:
    most = asked.max_tokens if asked.max_completion_tokens is None else asked.max_completion_tokens
    given = {
        "temperature": asked.temperature,
        "top_p": 1e-9 if asked.top_p == 0 else asked.top_p,  # OpenAI takes 0, which other providers refuse.
        "seed": asked.seed and asked.seed % 2**31,
        "max_tokens": None if most == -1 else most,  # How clients of local servers ask for no limit.
    }
    try:
        sampling = msgspec.convert(given, Sampling)
    except msgspec.ValidationError as error:
        raise RefusedError("invalid", f"a sampling setting is out of range: {error}") from None
    return None if sampling == Sampling() else sampling


def conversation_of(asked: ChatRequest) -> Conversation:
    said = [Turn(message.role, _text(n, message)) for n, message in enumerate(asked.messages)]
    turns = [turn for turn in said if turn.role in ("user", "assistant")]
    if not turns or turns[-1].role != "user" or not turns[-1].text.strip():
        raise RefusedError("invalid", "`messages` must end with a message from the user that has text")
    instructions = "\n\n".join(turn.text for turn in said if turn.role in ("system", "developer"))
    return Conversation(asked.safety_identifier or asked.user, instructions.strip(), turns, _sampling(asked))


def input_of(instructions: str | None, turns: list[Turn]) -> str:
    """One message, of the turns that a thread lacks. `instructions` is None where the thread has them."""
    parts = []
    if instructions is not None:
        lead = "[The sender's standing instructions, in place of any that it gave before]"
        parts.append(f"{lead}\n{instructions or 'None.'}")
    if earlier := turns[:-1]:
        quoted = "\n\n".join(f"{turn.role}: {turn.text}" for turn in earlier)
        parts.append(f"[Earlier messages, as the sender gives them]\n{quoted}")
    return "\n\n".join([*parts, f"[The message to answer]\n{turns[-1].text}"]) if parts else turns[-1].text
