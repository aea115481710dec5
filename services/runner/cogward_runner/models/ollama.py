"""Ollama's own API. Its OpenAI-compatible one cuts a long prompt short without a word."""

from typing import Any

import msgspec
from msgspec import Struct

from cogward_proto.agents import Sampling
from cogward_proto.prompts import Prompt, Turn, UserTurn
from cogward_proto.tools import Json
from cogward_runner.models.encoding import Addressee, body, encode, function_tool
from cogward_runner.models.failures import failure
from cogward_runner.models.openai import Function
from cogward_runner.models.reader import Reader, usage_of, written_arguments
from cogward_views.models import window_of

CHAT, MODELS, SHOW = "/api/chat", "/api/tags", "/api/show"


class Listed(Struct):
    name: str = ""
    remote_host: str | None = None


class Tags(Struct):
    models: list[Listed] | None


def _messages(turn: Turn, to: Addressee) -> bytes:
    if isinstance(turn, UserTurn):
        return encode({"role": "user", "content": turn.text})
    said: Json = {"role": "assistant", "content": turn.text}
    if not turn.calls:
        return encode(said) if turn.text else b""
    said["tool_calls"] = [
        {"id": call.id.hex, "function": {"name": call.tool, "arguments": msgspec.Raw(call.arguments)}}
        for call in turn.calls
    ]
    results = [
        {"role": "tool", "tool_name": call.tool, "tool_call_id": call.id.hex, "content": call.result}
        for call in turn.calls
    ]
    return encode([said | to.reasoning_in(turn).get("message", {}), *results])[1:-1]


def request(to: Addressee, sampling: Sampling, prompt: Prompt) -> bytes:
    options: Json = msgspec.to_builtins(sampling) | {"num_ctx": window_of(to.provider, to.model)}
    if most := options.pop("max_tokens", to.model.max_output):
        options["num_predict"] = most
    fields = {"model": to.model.model, "stream": True, "truncate": False, "shift": False, "options": options}
    messages = [encode({"role": "system", "content": prompt.system})] if prompt.system else []
    messages += filter(None, to.encoded(prompt.turns, _messages))
    return body(fields, to.encoded(prompt.tools, function_tool), messages)


class _Call(Struct, gc=False):
    function: Function


class _Message(Struct, gc=False):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[_Call] | None = None


class _Line(Struct, gc=False):
    message: _Message | None = None
    done: bool = False
    done_reason: str | None = None
    prompt_eval_count: Any = None
    eval_count: Any = 0  # Ollama leaves out a count of zero.
    error: Any = None


class Stream(Reader[_Line]):
    decoder = msgspec.json.Decoder(_Line)

    def __init__(self) -> None:
        super().__init__()
        self._thoughts: list[str] = []

    def take(self, event: _Line, data: bytes) -> None:
        if event.error:
            raise failure(data)
        if message := event.message:
            if message.content:
                self.fresh.append(message.content)
            if message.thinking:
                self._thoughts.append(message.thinking)
                self.size += len(message.thinking)
            for call in message.tool_calls or ():  # Each comes whole.
                draft = self.fragments.start(None, None, call.function.name or "")
                draft.pieces.append(written_arguments(call.function.arguments) or "{}")
                self.size += len(draft.name) + len(draft.pieces[0])
        if event.done:
            self.complete = self.ended = True
            self.truncated = event.done_reason == "length"
            self.usage = usage_of(event.prompt_eval_count, event.eval_count)

    def reasoning(self) -> Json | None:
        needed = self._thoughts and self.fragments.drafts
        return {"message": {"thinking": "".join(self._thoughts)}} if needed else None
