"""Model calls, streamed."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import httpx
import msgspec
from httpx_aiohttp import AiohttpTransport

from cogward_node.node import Node
from cogward_proto.agents import Sampling
from cogward_proto.errors import RefusedError
from cogward_proto.models import Model, Provider
from cogward_proto.prompts import Prompt, UserTurn
from cogward_proto.run_events import Usage
from cogward_proto.tools import Json

OnText = Callable[[str | None], Awaitable[None]]  # Text as it comes; None when a retry starts over.


class ContextOverflowError(RefusedError):
    """The provider says that the prompt is too long for the model."""


@dataclass(slots=True)
class Reply:
    text: str = ""
    calls: list[tuple[str, str]] = field(default_factory=list)  # A tool's name, and arguments as written.
    usage: Usage | None = None
    truncated: bool = False
    reasoning: Json | None = None


def _transport(node: Node) -> AiohttpTransport:
    transport = AiohttpTransport(
        limits=httpx.Limits(max_connections=None, keepalive_expiry=4), trust_env=False
    )
    node.exits.push_async_callback(transport.aclose)
    return transport


def _messages(prompt: Prompt) -> list[Json]:
    messages: list[Json] = [{"role": "system", "content": prompt.system}]
    for turn in prompt.turns:
        if isinstance(turn, UserTurn):
            messages.append({"role": "user", "content": turn.text})
            continue
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": call.arguments}}
            for call in turn.calls
        ]
        messages.append(
            {"role": "assistant", "content": turn.text} | ({"tool_calls": calls} if calls else {})
        )
        messages += [{"role": "tool", "tool_call_id": call.id, "content": call.result} for call in turn.calls]
    return messages


async def ask_model(
    node: Node, provider: Provider, model: Model, sampling: Sampling, prompt: Prompt, on_text: OnText
) -> Reply:
    """One whole reply. Any failure is a RefusedError, and no call of a failed reply is returned."""
    body = {
        "model": model.model,
        "stream": True,
        "stream_options": {"include_usage": True},
        "messages": _messages(prompt),
        "tools": [{"type": "function", "function": tool} for tool in prompt.tools],
    } | msgspec.to_builtins(sampling)
    request = httpx.Request(
        "POST", f"{provider.endpoint}/chat/completions", content=msgspec.json.encode(body)
    )
    reply, rest = Reply(), b""
    try:
        response = await node.part(_transport).handle_async_request(request)
        try:
            if response.status_code != 200:
                raise RefusedError("unavailable", (await response.aread()).decode(errors="replace"))
            async for chunk in response.aiter_raw():
                *lines, rest = (rest + chunk).split(b"\n")
                if text := "".join(
                    _read(reply, msgspec.json.decode(x[6:])) for x in lines if x.startswith(b"data: {")
                ):
                    reply.text += text
                    await on_text(text)
        finally:
            await response.aclose()
    except httpx.HTTPError as error:
        raise RefusedError("unavailable", f"cannot reach {provider.endpoint}: {error}") from None
    return reply


def _read(reply: Reply, chunk: Any) -> str:
    if usage := chunk.get("usage"):
        reply.usage = Usage(usage["prompt_tokens"], usage["completion_tokens"])
    for choice in chunk["choices"]:
        reply.truncated |= choice.get("finish_reason") == "length"
        for call in choice["delta"].get("tool_calls", ()):
            reply.calls.append((call["function"]["name"], call["function"]["arguments"]))
        return choice["delta"].get("content") or ""
    return ""
