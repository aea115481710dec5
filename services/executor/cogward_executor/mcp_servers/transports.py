"""How messages reach a server: over a sandboxed program's streams, or by HTTP."""

import json
import os
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, NoReturn

import anyio
import httpx2
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from cogward_boundaries.bulk import TOO_MANY_VALUES, has_too_many_values
from cogward_boundaries.mcp_tools import alias
from cogward_boundaries.paths import visible
from cogward_boundaries.redaction import redact
from cogward_executor.folders import kept_folder
from cogward_executor.sandbox import Job, Process, Sandboxes
from cogward_node.node import Node
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError
from cogward_proto.mcp import MAX_MCP_MESSAGE
from cogward_settings.mcp import McpServerSettings, expanded

# What `npx -y` and `uvx` need to get through a company's network.
_NETWORK_VARIABLES = (
    "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
)  # fmt: skip
_EVENT_END = re.compile(rb"\n\r?\n|\r\r")


class LastWords:
    """The end of what a server printed besides its messages, which is what explains a failure."""

    def __init__(self) -> None:
        self._kept = b""

    def add(self, data: bytes) -> None:
        self._kept = (self._kept + data)[-16384:]

    def __str__(self) -> str:
        return " ".join(redact(self._kept.decode(errors="replace")).split())[-400:]


def working_folder(server: McpServerSettings, place: Place) -> str:
    try:
        return visible(expanded(server.cwd), place)
    except RefusedError:
        raise RefusedError(
            "invalid", "its cwd must be in the workspace; name its script by full path"
        ) from None


def _job(node: Node, name: str, server: McpServerSettings, place: Place | None) -> Job:
    inherited = {key: os.environ[key] for key in _NETWORK_VARIABLES if server.network and key in os.environ}
    return Job(
        argv=[expanded(word) for word in (server.command or "", *server.args)],
        cwd=working_folder(server, place) if place else ".",
        env=inherited | {key: expanded(value) for key, value in server.env.items()},
        network=server.network,
        home=kept_folder(node.settings, place.workspace, "mcp") / alias(name, "home") if place else None,
        operators=True,
    )


def _message(line: bytes) -> SessionMessage | None:
    """None for a line of logging. Bytes that are not UTF-8, and lone surrogates, are replaced."""
    with suppress(ValueError, RecursionError):
        clean = json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False).encode(
            errors="replace"
        )
        return SessionMessage(jsonrpc_message_adapter.validate_json(clean, by_name=False))
    return None


def _excess(message: bytes | bytearray, *, whole: bool) -> str | None:
    if len(message) > MAX_MCP_MESSAGE:
        return f"a message of more than {MAX_MCP_MESSAGE:,} bytes"
    return f"a message of {TOO_MANY_VALUES}" if whole and has_too_many_values(message) else None


async def _read(process: Process, messages: ObjectSendStream[SessionMessage], words: LastWords) -> None:
    pending = bytearray()
    while chunk := await process.read():
        if chunk[0] == "stderr":
            words.add(chunk[1])
            continue
        *ends, rest = chunk[1].split(b"\n")
        for piece, whole in (*((end, True) for end in ends), (rest, False)):
            pending += piece
            if excess := _excess(pending, whole=whole):
                words.add(f" [stopped for {excess}]".encode())
                return
            if whole:
                line, pending = bytes(pending), bytearray()
                if message := _message(line):
                    await messages.send(message)
                else:
                    words.add(line + b"\n")
    words.add(bytes(pending) + f" [{process.stopped_for or f'exit status {await process.wait()}'}]".encode())


async def _write(process: Process, messages: ObjectReceiveStream[SessionMessage]) -> None:
    async for each in messages:
        await process.write(each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")


@asynccontextmanager
async def stdio(
    node: Node,
    name: str,
    server: McpServerSettings,
    place: Place | None,
    words: LastWords,
    ended: anyio.Event,
) -> AsyncIterator[Any]:
    async def read() -> None:
        with arriving, suppress(anyio.BrokenResourceError):
            await _read(process, arriving, words)
        ended.set()

    async with await node.part(Sandboxes).start(_job(node, name, server, place), place) as process:
        arriving, incoming = anyio.create_memory_object_stream[SessionMessage]()
        outgoing, leaving = anyio.create_memory_object_stream[SessionMessage]()
        with arriving, incoming, outgoing, leaving:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(read)
                tasks.start_soon(_write, process, leaving)
                try:
                    yield incoming, outgoing
                finally:
                    tasks.cancel_scope.cancel()


class _Bounded(httpx2.AsyncByteStream):
    """A reply's body. The SDK would read and decode one of any size."""

    def __init__(self, response: httpx2.Response, refuse: Callable[[str], NoReturn]) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        self._stream, self._refuse = response.stream, refuse
        self._has_events = response.headers.get("content-type", "").lower().startswith("text/event-stream")

    def _check(self, message: bytearray, *, whole: bool) -> None:
        if excess := _excess(message, whole=whole):
            self._refuse(excess)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        pending = bytearray()
        async for chunk in self._stream:
            pending += chunk
            whole = self._has_events and bool(_EVENT_END.search(pending[-len(chunk) - 2 :]))
            self._check(pending, whole=whole)
            if whole:
                pending = bytearray(_EVENT_END.split(pending[-len(chunk) - 2 :])[-1])
            yield chunk
        self._check(pending, whole=True)

    async def aclose(self) -> None:
        await self._stream.aclose()


@asynccontextmanager
async def http(server: McpServerSettings, words: LastWords, ended: anyio.Event) -> AsyncIterator[Any]:
    def refuse(what: str) -> NoReturn:
        words.add(f" [stopped for {what}]".encode())
        ended.set()
        raise ConnectionAbortedError(what)

    async def bound(response: httpx2.Response) -> None:
        if response.headers.get("content-encoding", "identity").lower() != "identity":
            refuse("a compressed reply, which was not asked for")
        response.stream = _Bounded(response, refuse)

    url, headers = expanded(server.url or ""), {key: expanded(value) for key, value in server.headers.items()}
    proxied = url.startswith("https:")  # A proxy variable never carries a plain request away.
    async with (
        httpx2.AsyncClient(
            headers=headers | {"Accept-Encoding": "identity"},
            timeout=httpx2.Timeout(10, read=None),
            trust_env=proxied,
            event_hooks={"response": [bound]},
        ) as client,
        streamable_http_client(url, http_client=client, max_sse_event_size=None) as streams,
    ):
        yield streams
