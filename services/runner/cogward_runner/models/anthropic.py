"""Anthropic's Messages API, with prompt caching."""

from typing import Any

import msgspec
from msgspec import Struct

from cogward_proto.agents import Sampling
from cogward_proto.models import MAX_REPLY_BLOCKS
from cogward_proto.prompts import AgentTurn, CallMade, Prompt, ToolOffer, Turn, UserTurn
from cogward_proto.tools import Json
from cogward_runner.models.encoding import Addressee, body, encode
from cogward_runner.models.failures import ModelError, failure
from cogward_runner.models.fragments import Draft
from cogward_runner.models.reader import Reader, usage_of, written_arguments
from cogward_views.models import output_of

CHAT, MODELS = "/v1/messages", "/v1/models?limit=1000"
_VERSION = "2023-06-01"  # It takes sampling settings, which later versions refuse.
_CACHED = b',"cache_control":{"type":"ephemeral"}}'
_EMPTY = "(empty)"  # Blank text is refused.
_NOTHING_SAID = encode({"type": "text", "text": _EMPTY})
_NO_TOOL = encode({"name": "none", "description": "No tool is on offer.", "input_schema": {"type": "object"}})
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def headers(key: str | None) -> dict[str, str]:
    return {"anthropic-version": _VERSION} | ({"x-api-key": key} if key else {})


def _text(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text and not text.isspace() else []


def _use(call: CallMade) -> Json:
    return {"type": "tool_use", "id": call.id.hex, "name": call.tool, "input": msgspec.Raw(call.arguments)}


def _result(call: CallMade) -> Json:
    content = call.result if call.result and not call.result.isspace() else _EMPTY
    return {"type": "tool_result", "tool_use_id": call.id.hex, "content": content, "is_error": call.failed}


def _said(turn: AgentTurn, layout: list[Json]) -> list[Json]:
    """Thinking blocks must come back in their places among the others, which `layout` only marks."""
    blocks: list[Json] = []
    text, calls = turn.text, [_use(call) for call in reversed(turn.calls)]
    for block in layout:
        if block["type"] == "text":
            blocks += _text(text[: block["length"]])
            text = text[block["length"] :]
        elif block["type"] != "tool_use":
            blocks.append(block)
        elif calls:
            blocks.append(calls.pop())
    return [*blocks, *_text(text), *reversed(calls)]


def _blocks(turn: Turn, to: Addressee) -> tuple[bytes, bytes]:
    """What a turn adds to the assistant's side, and then to the user's."""
    if isinstance(turn, UserTurn):
        return b"", encode(_text(turn.text))[1:-1] or _NOTHING_SAID
    if not (turn.calls or _text(turn.text)):
        return b"", b""
    said = _said(turn, to.reasoning_in(turn).get("blocks", []))
    return encode(said)[1:-1], encode([_result(call) for call in turn.calls])[1:-1]


def _tool(tool: ToolOffer, _: Addressee) -> bytes:
    schema = {"type": "object"} | tool.parameters
    return encode({"name": tool.name, "description": tool.description, "input_schema": schema})


def _messages(turns: list[tuple[bytes, bytes]]) -> list[bytes]:
    """Roles take turns, and the user has the first word and the last."""
    sides = [b""]  # The user's are at the even places.
    for said, heard in turns:
        if said and len(sides) % 2:
            sides.append(said)
        elif said:
            sides[-1] += b"," + said
        if heard and not len(sides) % 2:
            sides.append(heard)
        elif heard:
            sides[-1] = sides[-1] + b"," + heard if sides[-1] else heard
    sides[0] = sides[0] or _NOTHING_SAID
    if not len(sides) % 2:
        sides.append(_NOTHING_SAID)
    # The last mark writes the cache. The one before finds the last step's, however many blocks lie between.
    for n in range(len(sides))[::-2][:2]:
        sides[n] = sides[n][:-1] + _CACHED
    shapes = (b'{"role":"user","content":[%b]}', b'{"role":"assistant","content":[%b]}')
    return [shapes[n % 2] % side for n, side in enumerate(sides)]


def request(to: Addressee, sampling: Sampling, prompt: Prompt) -> bytes:
    fields: Json = {"model": to.model.model, "stream": True, "max_tokens": output_of(to.provider, to.model)}
    fields |= msgspec.to_builtins(sampling)
    fields.pop("seed", None)  # The API has none.
    if system := _text(prompt.system):
        fields["system"] = [system[0] | {"cache_control": {"type": "ephemeral"}}]
    tools = to.encoded(prompt.tools, _tool)
    if not tools and any(isinstance(turn, AgentTurn) and turn.calls for turn in prompt.turns):
        tools, fields["tool_choice"] = [_NO_TOOL], {"type": "none"}  # A history with calls needs a tool list.
    return body(fields, tools, _messages(to.encoded(prompt.turns, _blocks)))


class _Delta(Struct, gc=False):
    text: str | None = None
    partial_json: str | None = None
    thinking: str | None = None
    signature: str | None = None
    stop_reason: str | None = None


class _Message(Struct, gc=False):
    usage: Json | None = None


class _Event(Struct, gc=False):
    type: str = ""
    index: int = 0
    delta: _Delta | None = None
    content_block: Json | None = None
    message: _Message | None = None
    usage: Json | None = None
    error: Any = None


class Stream(Reader[_Event]):
    decoder = msgspec.json.Decoder(_Event)

    def __init__(self) -> None:
        super().__init__()
        self._layout: dict[int, Json] = {}
        self._calls: dict[int, Draft] = {}
        self._counts: dict[str, int] = {}

    def take(self, event: _Event, data: bytes) -> None:
        if event.type == "content_block_delta" and event.delta:
            self._extend(event.index, event.delta)
        elif event.error or event.type == "error":
            raise failure(data)
        elif event.content_block:
            self.size += len(data)
            self._begin(event.index, event.content_block)
        elif event.message:
            self._count(event.message.usage or {})
        elif event.type == "message_delta":
            self._count(event.usage or {})
            self._stop(event.delta.stop_reason if event.delta else None, counted=bool(event.usage))
        elif event.type == "message_stop":
            self.complete = self.ended = True

    def _begin(self, index: int, block: Json) -> None:
        kind = block.get("type")
        if len(self._layout) == MAX_REPLY_BLOCKS:
            raise ModelError("too_large", "the model's reply has too many parts")
        if kind == "tool_use":
            draft = self._calls[index] = self.fragments.start(index, None, str(block.get("name") or ""))
            draft.pieces += [written_arguments(block["input"])] if block.get("input") else []
            self._layout[index] = {"type": kind}
        elif kind in ("thinking", "redacted_thinking"):
            self._layout[index] = block
        elif kind == "text":
            self._layout[index] = {"type": kind, "length": 0}
            self._extend(index, _Delta(text=str(block.get("text") or "")))

    def _extend(self, index: int, delta: _Delta) -> None:
        block = self._layout.get(index, {})
        if delta.text:
            self.fresh.append(delta.text)
            block["length"] = block.get("length", 0) + len(delta.text) if block.get("type") == "text" else 0
        elif delta.partial_json and index in self._calls:
            self._calls[index].pieces.append(delta.partial_json)
            self.size += len(delta.partial_json)
        elif more := delta.thinking or delta.signature:
            name = "thinking" if delta.thinking else "signature"
            block[name] = f"{block.get(name) or ''}{more}"
            self.size += len(more)

    def _count(self, usage: Json) -> None:
        """Counts are totals so far, so a later one replaces an earlier."""
        self._counts |= {name: usage[name] for name in _COUNTS if type(usage.get(name)) is int}

    def _stop(self, reason: str | None, *, counted: bool) -> None:
        if reason == "refusal":
            raise ModelError("forbidden", "the model refused to answer; reword the request")
        self.complete |= reason is not None
        self.truncated |= reason in ("max_tokens", "model_context_window_exceeded")
        if counted:  # The first event's count of output is only a start.
            fresh, output, read, written = (self._counts.get(name, 0) for name in _COUNTS)
            self.usage = usage_of(fresh + read + written, output, read, written)

    def reasoning(self) -> Json | None:
        """A block that was cut off has no signature, and would be refused."""
        blocks = [b for b in self._layout.values() if b["type"] != "thinking" or b.get("signature")]
        return {"blocks": blocks} if any("thinking" in block["type"] for block in blocks) else None
