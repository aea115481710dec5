"""One connection to one server. A single task opens and closes it, as the SDK demands."""

import asyncio
import logging
import time
from contextlib import suppress

import anyio
import msgspec
from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from cogward_boundaries.redaction import redact, redact_json
from cogward_executor.mcp_servers import transports
from cogward_node.node import Node
from cogward_proto.callers import SYSTEM
from cogward_proto.calls import Place, Result
from cogward_proto.errors import RefusedError
from cogward_proto.mcp import (
    MAX_MCP_LISTING,
    MAX_MCP_NAME,
    MAX_MCP_TOOLS,
    REPORT_MCP,
    McpDefinition,
    McpListing,
    ReportMcpTools,
)
from cogward_proto.tools import Json

_RELIST_AFTER = 30  # Seconds. Not every server says when its tools change.
_CLOSE_WITHIN = 5

logging.getLogger("mcp").setLevel(logging.CRITICAL)  # It quotes messages, which may hold anything.
logging.getLogger("httpx2").setLevel(logging.WARNING)


def _text(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent():
            return part.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return resource.text
        case types.ResourceLink():
            return f"[{part.name}: {part.uri}]"
        case _:
            return f"[{part.type} content is not shown]"


def _result(answer: types.CallToolResult) -> Result:
    text = "\n".join(map(_text, answer.content))
    if not text and answer.structured_content is not None:
        text = msgspec.json.encode(answer.structured_content).decode()
    return Result(text, "error" if answer.is_error else "ok")


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


class Session:
    def __init__(self, node: Node, name: str, place: Place | None) -> None:
        self._node, self._name, self._place = node, name, place
        self._server = node.settings.mcp.named[name]
        self._words = transports.LastWords()
        self._client: Client | None = None
        self._error: BaseException | None = None
        self._settled, self._ended = anyio.Event(), anyio.Event()
        self._tools: dict[str, McpDefinition] = {}
        self._listed = float("-inf")
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + self._server.start_timeout)
        self.task = node.spawn(self._live())

    @property
    def alive(self) -> bool:
        return not self._ended.is_set()

    def close(self) -> None:
        self._ended.set()
        self._scope.deadline = anyio.current_time() + (_CLOSE_WITHIN if self._client else 0)

    async def _live(self) -> None:
        try:
            with self._scope:
                # The handshake comes first, since an older server may ignore discovery for ten seconds.
                if not await self._connect("legacy"):
                    await self._connect("auto")
            if self._scope.cancelled_caught and not self._client:
                self._error = TimeoutError(f"no answer in {self._server.start_timeout:g} s")
        except Exception as error:  # noqa: BLE001  Whoever uses the session is told.
            self._error = _innermost(error)
        finally:
            self._ended.set()
            self._settled.set()

    async def _connect(self, mode: str) -> bool:
        """False if the server is there but has no use for the handshake."""
        if self._server.command:
            transport = transports.stdio(
                self._node, self._name, self._server, self._place, self._words, self._ended
            )
        else:
            transport = transports.http(self._server, self._words, self._ended)
        client = Client(
            transport, mode=mode, cache=None, validate_tool_results=False, message_handler=self._heard
        )
        try:
            async with client:
                self._client, self._scope.deadline = client, float("inf")
                self._settled.set()
                await self._ended.wait()
        except Exception as error:
            cause = _innermost(error)
            refused = isinstance(cause, MCPError) and not isinstance(cause, ConnectionClosedError)
            if refused and mode == "legacy" and self.alive and not self._client:
                return False
            raise
        return True

    async def _heard(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._listed = float("-inf")

    def failure(self, what: str, error: BaseException | None) -> RefusedError:
        why = "; ".join(filter(None, [str(error) or type(error).__name__ if error else "", str(self._words)]))
        return RefusedError(
            "conflict", redact(f"the MCP server {self._name} {what}: {why or 'it closed'}")[:1000]
        )

    async def _connected(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise self.failure("did not start", self._error)
        return self._client

    async def tools(self, *, afresh: bool = False) -> dict[str, McpDefinition]:
        """Each listing is reported to the registry, which shows an admin what has changed."""
        client = await self._connected()
        if afresh or time.monotonic() > self._listed + _RELIST_AFTER:
            try:
                async with asyncio.timeout(self._server.start_timeout):
                    tools = await _list(client)
            except (MCPError, ValueError, TimeoutError, RuntimeError) as error:
                self.close()
                raise self.failure("did not list its tools", error) from None
            report = ReportMcpTools(self._name, McpListing([tools[name] for name in sorted(tools)]))
            await self._node.bus.ask(REPORT_MCP, SYSTEM, report)
            self._tools, self._listed = tools, time.monotonic()
        return self._tools

    async def call(self, tool: str, arguments: Json) -> Result:
        try:
            return _result(await (await self._connected()).call_tool(tool, arguments))
        except ConnectionClosedError as error:
            self.close()
            raise self.failure("stopped during the call, which may have taken effect", error) from None
        except MCPError as error:
            if not self.alive:
                raise self.failure("was left during the call, which may have taken effect", None) from None
            if error.code == types.INVALID_REQUEST:
                # As when an HTTP server has restarted and lost the session.
                self.close()
            return Result(error.message, "error")
        except (ValueError, RuntimeError) as error:
            raise self.failure("gave no valid answer", error) from None


async def _list(client: Client) -> dict[str, McpDefinition]:
    tools: dict[str, McpDefinition] = {}
    cursors: set[str | None] = set()
    cursor, size = None, 0
    while cursor not in cursors:  # The last page has none, and a server that goes in a circle repeats one.
        cursors.add(cursor)
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            with suppress(UnicodeError):
                found = McpDefinition(
                    tool.name, redact(tool.description or ""), redact_json(tool.input_schema)
                )
                size += len(msgspec.json.encode(found))
                if tool.name.isprintable() and 0 < len(tool.name) <= MAX_MCP_NAME:  # It is logged for good.
                    tools.setdefault(tool.name, found)
        if max(len(tools), len(cursors)) > MAX_MCP_TOOLS or size > MAX_MCP_LISTING:
            raise ValueError(
                f"it lists more than {MAX_MCP_TOOLS} tools or pages, or {MAX_MCP_LISTING:,} bytes"
            )
        cursor = page.next_cursor or None
    return tools
