"""A workspace's tools over MCP. It keeps no session, so any replica can serve any request."""

import asyncio
import time
from importlib.metadata import version
from typing import Any
from uuid import UUID

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError

from cogward_boundaries.arguments import check_values
from cogward_gateway.doors import attempts
from cogward_gateway.doors.attempts import Attempt, awaited, notice_of
from cogward_gateway.problems import problem_of
from cogward_gateway.waiting import Waiters
from cogward_log import records
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.catalog import tag_of
from cogward_proto.limits import MAX_BODY
from cogward_proto.run_events import CallFinished
from cogward_proto.runs import START_CALL, Run, StartCall
from cogward_proto.tools import Effect, Tool
from cogward_views.definitions import DefinitionsCache
from cogward_views.toolsets import toolset

Context = ServerRequestContext[Any, Any]

_INSTRUCTIONS = (
    "These are the tools of a Cogward workspace. Its policy decides each call, and some wait for a person. "
    "When one does, show the user its link, then repeat the same call to get the result; it runs only once."
)
_AGAIN = "Repeat this call with the same arguments to get its result. It will not run twice."


def _state(context: Context) -> tuple[Node, Caller, float]:
    assert context.request
    return context.request.scope["state"]["mcp"]  # type: ignore[no-any-return]


def _offer(tool: Tool[Any]) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=Effect.READS in tool.effects and not tool.exclusive,
        idempotent_hint=Effect.SAFE_TO_REPEAT in tool.effects,
        open_world_hint=Effect.GOES_OUTWARD in tool.effects,
    )
    schema = {"type": "object", "properties": {}} | tool.schema
    return types.Tool(name=tool.name, description=tool.description, input_schema=schema, annotations=hints)


async def _list_tools(context: Context, _: object) -> types.ListToolsResult:
    node, caller, _ = _state(context)
    try:
        definitions = await node.part(DefinitionsCache).current(caller.here)
        tools = await toolset(definitions, definitions.orchestrator.id)
    except Exception as error:  # noqa: BLE001
        raise MCPError(types.INTERNAL_ERROR, problem_of(error).detail) from None
    return types.ListToolsResult(tools=[_offer(tool) for tool in tools.values()])


def _result(
    texts: list[str], *, failed: bool, run: UUID | None = None, status: str = ""
) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(text=text) for text in texts],
        is_error=failed,
        _meta={"cogward/run_id": str(run), "cogward/status": status} if run else None,
    )


async def _told(attempt: Attempt, run: Run) -> types.CallToolResult:
    """The call's own result, then those of the calls that it brought, such as the writes of a gear's files."""
    clauses = "where e.stream = $1 and e.type = $2 and e.data->>'run' = $1::text order by e.id"
    results = [
        found.event for found in await records.read(attempt.node.db, clauses, run.id, tag_of(CallFinished))
    ]
    said = [(result.tool, result.content.text if result.content else "[forgotten]") for result in results]
    texts = [text for _, text in said[:1]] + [f"[{tool}: {text}]" for tool, text in said[1:]]
    if attempt.started:
        texts.append(
            f"[This is the result of the same call made at {run.created_at:%Y-%m-%d %H:%M:%S} UTC. "
            "Nothing ran again; repeat the call if it should.]"
        )
    failed = run.status != "succeeded" or any(result.outcome != "ok" for result in results)
    return _result(texts or [run.error or run.status], failed=failed, run=run.id, status=run.status)


async def _see_through(context: Context, attempt: Attempt, seconds: float) -> types.CallToolResult:
    node, began = attempt.node, time.monotonic()
    waiters, pause = node.part(Waiters), min(seconds, 1)
    while not (run := await waiters.wait(attempt.run, pause, to_end=attempt.started)).finished_at:
        waited, approvals = time.monotonic() - began, await awaited(node, run.thread_id)
        notice = notice_of(approvals) or "This call is still running."
        # The link is given at once, since few clients show progress. The repeated call waits for the answer.
        if waited >= seconds or waiters.closing or (approvals and not attempt.started):
            await attempt.end(answered=False)
            return _result([f"{notice}\n{_AGAIN}"], failed=True, run=run.id, status=run.status)
        await attempt.keep_waiting()
        await context.session.report_progress(waited, message=notice)
    await attempt.end(answered=True)
    return await _told(attempt, run)


async def _call_tool(context: Context, asked: types.CallToolRequestParams) -> types.CallToolResult:
    (node, caller, seconds), arguments, attempt = _state(context), asked.arguments or {}, None
    try:
        if not (asked.name.isascii() and asked.name.isprintable() and len(asked.name) <= 128):
            return _result(["There is no such tool."], failed=True)  # A name enters the log for good.
        check_values(arguments)
        attempt = await attempts.begin(node, caller, ("mcp", asked.name, arguments))
        if not attempt.started:
            call = StartCall(
                run=attempt.run,
                tool=asked.name,
                arguments=arguments,
                door=True,
                source="mcp",
                untrusted=attempt.tainted,
            )
            await node.bus.ask(START_CALL, caller, call)
        return await _see_through(context, attempt, seconds)
    except asyncio.CancelledError:
        if attempt:
            node.spawn(attempt.end(answered=False))
        raise
    except Exception as error:  # noqa: BLE001
        return _result([problem_of(error).detail], failed=True)


class McpDoor:
    def __init__(self, node: Node) -> None:
        server: Server[Any] = Server(
            "cogward",
            version=version("cogward"),
            instructions=_INSTRUCTIONS,
            get_tool_input_schema=lambda _: None,  # Nothing is routed by an argument's header.
            on_list_tools=_list_tools,
            on_call_tool=_call_tool,
        )
        self._manager = StreamableHTTPSessionManager(server, stateless=True, max_request_body_size=MAX_BODY)
        self._ready = asyncio.Event()
        node.spawn(self._serve())

    async def _serve(self) -> None:
        async with self._manager.run():
            self._ready.set()
            await asyncio.Future()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await self._ready.wait()
        await self._manager.handle_request(scope, receive, send)
