"""Questions to model servers outside any run: what one offers, whether it works, and which are nearby."""

import asyncio
import os
import re
import time
from contextlib import aclosing, suppress

import msgspec

from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto import models as proto
from cogward_proto.agents import Sampling
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Named, Nothing, Page
from cogward_proto.models import FoundServer, Model, OfferedModel, Provider, ProviderKind, ProviderTestResult
from cogward_proto.prompts import Prompt, UserTurn
from cogward_runner.models import ollama
from cogward_runner.models.asking import ask_once
from cogward_runner.models.connections import Connections
from cogward_runner.models.encoding import encode
from cogward_runner.models.servers import ModelServer, ModelServers, is_cloud_name
from cogward_settings.models import ModelSettings
from cogward_views import providers
from cogward_views.providers import base_url, clean_url

# Ollama, LM Studio, llama.cpp, vLLM and Jan.
_WELL_KNOWN = [f"http://127.0.0.1:{port}" for port in (11434, 1234, 8080, 8000, 1337)]
_SHOWN_AT_ONCE, _SHOWN_WITHIN = 4, 3


class _Entry(msgspec.Struct):
    id: str
    max_model_len: int | None = None
    context_length: int | None = None
    max_input_tokens: int | None = None

    @property
    def window(self) -> int | None:
        return self.max_model_len or self.context_length or self.max_input_tokens


class _List(msgspec.Struct):
    data: list[_Entry] | None


class _Shown(msgspec.Struct):
    capabilities: list[str] | None = None


def _offers_in(listed: bytes, kind: ProviderKind) -> list[OfferedModel]:
    if kind == "ollama":
        tags = msgspec.json.decode(listed, type=ollama.Tags).models or ()
        return [OfferedModel(one.name, bool(one.remote_host) or is_cloud_name(one.name)) for one in tags]
    found: _List | list[_Entry] = msgspec.json.decode(listed, type=_List | list[_Entry])
    entries = found if isinstance(found, list) else found.data or ()
    return [OfferedModel(one.id, is_cloud_name(one.id), one.window) for one in entries]


async def _listed(server: ModelServer, seconds: float) -> list[OfferedModel]:
    provider = server.provider
    try:
        async with asyncio.timeout(seconds):
            listed = await server.fetch(server.format.models) or b""
        return _offers_in(listed, provider.kind)
    except TimeoutError:
        raise RefusedError("unavailable", f"no answer from {provider.endpoint} in {seconds:g} s") from None
    except (ValueError, RecursionError):
        message = f"{provider.endpoint} gave no list of models; check that it is of the kind {provider.kind}"
        raise RefusedError("unavailable", message) from None


async def _calling_tools(server: ModelServer, names: list[str]) -> dict[str, bool]:
    """Ollama says it for one model at a time. Those that it does not answer for in time are left out."""
    known: dict[str, bool] = {}
    waiting = iter(names)

    async def ask() -> None:
        for name in waiting:
            with suppress(RefusedError, ValueError, RecursionError):
                shown = await server.fetch(ollama.SHOW, encode({"model": name})) or b""
                if able := msgspec.json.decode(shown, type=_Shown).capabilities:
                    known[name] = "tools" in able

    with suppress(TimeoutError):
        async with asyncio.timeout(_SHOWN_WITHIN):
            await asyncio.gather(*(ask() for _ in range(_SHOWN_AT_ONCE)))
    return known


async def offers(server: ModelServer, seconds: float = 20) -> list[OfferedModel]:
    """Those that cannot call tools come last."""
    found = await _listed(server, seconds)
    if server.provider.kind != "ollama":
        return found
    able = await _calling_tools(server, [offer.model for offer in found if not offer.remote])
    found = [msgspec.structs.replace(offer, tools=able.get(offer.model)) for offer in found]
    return sorted(found, key=lambda offer: offer.tools is False)


async def _ignore(_: str | None) -> None:
    pass


async def _try(server: ModelServer, name: str | None) -> str:
    if name is None:
        return f"{server.provider.endpoint} answers, and offers {len(await _listed(server, 20))} model(s)"
    model = Model(name=name, provider=server.provider.name, model=name)
    with suppress(TimeoutError):
        async with asyncio.timeout(proto.TRY_PROVIDER.timeout - 5):
            await ask_once(
                server, model, Sampling(max_tokens=16), Prompt("", [], [UserTurn("Say OK.")]), _ignore
            )
            return f"{name} answers"
    raise RefusedError("unavailable", f"{name} has not answered yet; it may still be loading, so try again")


@handles(proto.TRY_PROVIDER)
async def try_provider(node: Node, _: Caller, command: proto.TryProvider) -> ProviderTestResult:
    provider, began = await providers.provider(node.db, command.provider), time.monotonic()
    try:
        ok, message = True, await _try(await node.part(ModelServers).of(provider), command.model)
    except RefusedError as error:
        ok, message = False, error.message
    return ProviderTestResult(ok, message, round((time.monotonic() - began) * 1000))


@handles(proto.LIST_OFFERED_MODELS)
async def list_offers(node: Node, _: Caller, command: Named) -> Page[OfferedModel]:
    provider = await providers.provider(node.db, command.name)
    return Page(await offers(await node.part(ModelServers).of(provider)))


def places_to_look(settings: ModelSettings) -> list[str]:
    if settings.discover:
        return [clean_url(url, "model.discover") for url in settings.discover]
    if host := os.environ.get("OLLAMA_HOST", "").strip():
        whole = "://" in host or re.search(r":\d+/?$", host)
        return [clean_url(re.sub(r"^:", "127.0.0.1:", host) if whole else f"{host}:11434", "OLLAMA_HOST")]
    return _WELL_KNOWN


async def _look_at(connections: Connections, url: str) -> FoundServer | None:
    kinds: tuple[ProviderKind, ...] = ("ollama", "openai-compatible")
    for kind in kinds:
        with suppress(RefusedError):
            found = await offers(
                ModelServer(connections, Provider(name="found", kind=kind, endpoint=url), None), 3
            )
            usable = [offer.model for offer in found if not offer.remote and offer.tools is not False]
            unable = [offer.model for offer in found if offer.tools is False]
            return FoundServer(kind, base_url(kind, url), usable, unable)
    return None


async def discover(settings: ModelSettings) -> list[FoundServer]:
    """Local servers and their local models. It sends no key and no prompt."""
    async with aclosing(Connections()) as connections:
        found = await asyncio.gather(*(_look_at(connections, url) for url in places_to_look(settings)))
    return [server for server in found if server]


@handles(proto.DISCOVER_SERVERS)
async def discover_servers(node: Node, _: Caller, __: Nothing) -> Page[FoundServer]:
    return Page(await discover(node.settings.model))
