"""A provider, made ready for requests."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import aiohttp
import msgspec
from cachetools import LRUCache

from cogward_node.node import Node
from cogward_proto.agents import Sampling
from cogward_proto.models import MAX_REPLY_EVENT, Provider, ProviderKind
from cogward_proto.prompts import Prompt
from cogward_runner.models import anthropic, ollama, openai
from cogward_runner.models.connections import (
    NETWORK_FAULTS,
    Connections,
    RemoteModelError,
    unreachable,
)
from cogward_runner.models.encoding import Addressee, encode
from cogward_runner.models.failures import ModelError, failure, quoted
from cogward_runner.models.keys import key_of
from cogward_runner.models.reader import Reader
from cogward_views.providers import base_url

_TRUST_LOCAL_FOR = 5  # Seconds; a model can be replaced under its name.
_HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "identity", "User-Agent": "cogward"}


@dataclass(frozen=True)
class Format:
    chat: str
    models: str
    headers: Callable[[str | None], dict[str, str]]
    request: Callable[[Addressee, Sampling, Prompt], bytes]
    reader: Callable[[], Reader[Any]]


FORMATS: dict[ProviderKind, Format] = {
    "ollama": Format(ollama.CHAT, ollama.MODELS, openai.headers, ollama.request, ollama.Stream),
    "openai-compatible": Format(openai.CHAT, openai.MODELS, openai.headers, openai.request, openai.Stream),
    "anthropic": Format(
        anthropic.CHAT, anthropic.MODELS, anthropic.headers, anthropic.request, anthropic.Stream
    ),
}


async def whole_body(response: aiohttp.ClientResponse) -> bytes:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > MAX_REPLY_EVENT:
            break
    return bytes(content)


def is_cloud_name(model: str) -> bool:
    """Ollama passes models with such a tag to its own cloud, through any of its APIs."""
    return ":" in model and model.lower().endswith((":cloud", "-cloud"))


class ModelServer:
    def __init__(self, connections: Connections, provider: Provider, key: str | None) -> None:
        self.provider = provider
        self.format = FORMATS[provider.kind]
        self._session = connections.to(provider)
        self._base = base_url(provider.kind, provider.endpoint)
        self._headers = _HEADERS | self.format.headers(key)
        self._local_until: dict[str, float] = {}

    def send(self, path: str, content: bytes = b"") -> Awaitable[aiohttp.ClientResponse]:
        """The caller releases the response."""
        method, data = ("POST", aiohttp.BytesPayload(content)) if content else ("GET", None)
        return self._session.request(
            method, self._base + path, headers=self._headers, data=data, allow_redirects=False
        )

    async def fetch(self, path: str, content: bytes = b"", *, or_missing: bool = False) -> bytes | None:
        try:
            response = await self.send(path, content)
            try:
                found = await whole_body(response)
            finally:
                response.release()
        except NETWORK_FAULTS as error:
            raise unreachable(self.provider, error) from None
        if or_missing and response.status in (404, 405, 501):
            return None
        if response.status != 200:
            raise failure(found, response.status, response.headers)
        return found

    async def check_local(self, model: str) -> None:
        """A local Ollama can stand in for a remote one. It is asked before it gets the prompt."""
        if is_cloud_name(model):
            raise RemoteModelError(f"the model {model}")
        if self.provider.kind != "ollama" or self._local_until.get(model, 0) > time.monotonic():
            return
        try:
            host = await self._remote_host(model)
        except (ValueError, RecursionError):
            raise ModelError(
                "unavailable", f"{self._base} does not answer as Ollama does; check it"
            ) from None
        if host:
            raise RemoteModelError(f"the model {model}, which runs at {quoted(host)},")
        self._local_until[model] = time.monotonic() + _TRUST_LOCAL_FOR

    async def _remote_host(self, model: str) -> str | None:
        if shown := await self.fetch(ollama.SHOW, encode({"model": model}), or_missing=True):
            return msgspec.json.decode(shown, type=ollama.Listed).remote_host
        # A reverse proxy in front of Ollama may pass only some paths.
        tags = await self.fetch(ollama.MODELS, or_missing=True)
        listed = msgspec.json.decode(tags, type=ollama.Tags).models if tags else None
        names = (model.lower(), f"{model.lower()}:latest")
        return next((one.remote_host for one in listed or () if one.name.lower() in names), None)


class ModelServers:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._connections = Connections()
        self._known: LRUCache[Provider, ModelServer] = LRUCache(256)
        node.spawn(self._stay_open())

    async def _stay_open(self) -> None:
        """Connections end with the runs' own tasks. Closed any sooner, a stop would fail the runs."""
        async with aclosing(self._connections):
            await asyncio.Event().wait()

    async def of(self, provider: Provider) -> ModelServer:
        try:
            return self._known[provider]
        except KeyError:
            server = ModelServer(self._connections, provider, await key_of(self._node, provider))
            return self._known.setdefault(provider, server)
