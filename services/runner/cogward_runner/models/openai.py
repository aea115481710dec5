"""OpenAI's chat completions, as its many imitators speak them."""

from typing import Any

import msgspec
from msgspec import Struct

from cogward_proto.agents import Sampling
from cogward_proto.prompts import Prompt, Turn, UserTurn
from cogward_proto.tools import Json
from cogward_runner.models.encoding import Addressee, body, encode, function_tool
from cogward_runner.models.failures import ModelError, failure
from cogward_runner.models.reader import Reader, usage_of, written_arguments

CHAT, MODELS = "/chat/completions", "/models"
_USER = b'{"role":"user","content":"'


def headers(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def _messages(turn: Turn, to: Addressee) -> bytes:
    if isinstance(turn, UserTurn):
        return encode({"role": "user", "content": turn.text})
    if not turn.calls:
        return encode({"role": "assistant", "content": turn.text}) if turn.text else b""
    state = to.reasoning_in(turn)
    calls, results = [], []
    for n, call in enumerate(turn.calls):
        id_ = call.id.hex[-9:]  # Mistral's models take nine letters or digits, and nothing else.
        made = {"id": id_, "type": "function", "function": {"name": call.tool, "arguments": call.arguments}}
        calls.append(made | state.get("calls", {}).get(str(n), {}))
        results.append({"role": "tool", "tool_call_id": id_, "content": call.result})
    said = {"role": "assistant", "content": turn.text, "tool_calls": calls} | state.get("message", {})
    return encode([said, *results])[1:-1]


def request(to: Addressee, sampling: Sampling, prompt: Prompt) -> bytes:
    fields: Json = {"model": to.model.model, "stream": True, "stream_options": {"include_usage": True}}
    fields |= msgspec.to_builtins(sampling)
    if most := fields.pop("max_tokens", to.model.max_output):
        own = "//api.openai.com" in to.provider.endpoint or ".openai.azure.com" in to.provider.endpoint
        fields["max_completion_tokens" if own else "max_tokens"] = most
    messages = [encode({"role": "system", "content": prompt.system})] if prompt.system else []
    after_user = False
    for message in filter(None, to.encoded(prompt.turns, _messages)):
        from_user = message.startswith(_USER)
        if from_user and after_user:  # Many chat templates refuse two in a row.
            messages[-1] = messages[-1][:-2] + rb"\n\n" + message[len(_USER) :]
        else:
            messages.append(message)
        after_user = from_user
    return body(fields, to.encoded(prompt.tools, function_tool), messages)


class Function(Struct, gc=False):
    name: str | None = None
    arguments: Any = None


class _Call(Struct, gc=False):
    index: int | str | None = None
    id: int | str | None = None
    function: Function | None = None
    extra_content: Any = None  # Gemini's thought signature.


class _Delta(Struct, gc=False):
    content: str | list[Json] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None
    reasoning_content: str | None = None
    reasoning: Any = None
    reasoning_details: list[Json] | None = None


class _Choice(Struct, gc=False):
    delta: _Delta | None = None
    message: _Delta | None = None  # From a server that does not stream.
    finish_reason: str | None = None
    error: Any = None


class _Chunk(Struct, gc=False):
    choices: list[_Choice] | None = None
    usage: Json | None = None
    error: Any = None
    message: Any = None
    detail: Any = None


class Stream(Reader[_Chunk]):
    decoder = msgspec.json.Decoder(_Chunk)

    def __init__(self) -> None:
        super().__init__()
        self._thoughts: dict[str, list[str]] = {}
        self._details: list[Json] = []

    def take(self, event: _Chunk, data: bytes) -> None:
        if event.error or (event.choices is None and (event.message or event.detail)):
            raise failure(data)
        if event.usage:
            self._count(event.usage)
        if not event.choices:
            return
        choice = event.choices[0]
        if delta := choice.delta or choice.message:
            if type(text := delta.content or delta.refusal) is str:
                if text:
                    self.fresh.append(text)
            elif isinstance(text, list):
                self.fresh += [
                    part["text"] for part in text if part.get("text") and type(part["text"]) is str
                ]
            if delta.tool_calls:
                self._calls(delta.tool_calls, whole=choice.delta is None)
            if delta.reasoning_content or delta.reasoning or delta.reasoning_details:
                self._think(delta)
        if choice.finish_reason or choice.error or choice.delta is None:
            self._finish(choice)

    def _finish(self, choice: _Choice) -> None:
        if choice.error or choice.finish_reason == "error":
            raise failure(ascii(choice.error or "it stopped with an error").encode())
        if choice.finish_reason == "content_filter":
            raise ModelError("forbidden", "the provider's content filter stopped the reply")
        self.complete |= bool(choice.finish_reason or choice.message)
        self.truncated |= choice.finish_reason in ("length", "model_length", "max_tokens")

    def _count(self, usage: Json) -> None:
        details = usage.get("prompt_tokens_details")
        details = details if isinstance(details, dict) else {}
        cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
        prompt, output, total = map(usage.get, ("prompt_tokens", "completion_tokens", "total_tokens"))
        if type(prompt) is int and type(output) is int and type(total) is int:
            output = max(output, total - prompt)  # Some count reasoning, which is billed, only in the total.
        self.usage = usage_of(prompt, output, cached, details.get("cache_write_tokens")) or self.usage

    def _calls(self, calls: list[_Call], *, whole: bool) -> None:
        for n, call in enumerate(calls):
            function = call.function or Function()
            name, arguments = function.name or "", written_arguments(function.arguments)
            self.size += len(name) + len(arguments)
            if name or arguments or call.id or self.fragments.drafts:
                draft = self.fragments.add(n if whole else call.index, call.id, name, arguments)
                draft.extra = call.extra_content or draft.extra

    def _think(self, delta: _Delta) -> None:
        for name, text in (("reasoning_content", delta.reasoning_content), ("reasoning", delta.reasoning)):
            if text and isinstance(text, str):
                self._thoughts.setdefault(name, []).append(text)
                self.size += len(text)
        for detail in delta.reasoning_details or ():
            self._details.append(detail)
            self.size += sum(len(value) for value in detail.values() if isinstance(value, str)) + 1

    def reasoning(self) -> Json | None:
        drafts = self.fragments.drafts
        if not drafts:
            return None  # Only a turn with calls needs it back.
        message: Json = {name: "".join(pieces) for name, pieces in self._thoughts.items()}
        if self._details:
            message["reasoning_details"] = self._details
        calls = {str(n): {"extra_content": draft.extra} for n, draft in enumerate(drafts) if draft.extra}
        return {"message": message, "calls": calls} if message or calls else None
