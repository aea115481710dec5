"""The MCP door."""

import asyncio
import importlib
from typing import Annotated, Any

from litestar import post
from litestar.params import QueryParameter
from litestar.types import ASGIApp

from cogward_gateway.bodies import check_json
from cogward_gateway.permissions import may_work
from cogward_gateway.requests import ApiRequest
from cogward_proto.doors import MAX_MCP_WAIT


@post("/mcp/{workspace:str}", guards=[may_work], include_in_schema=False)
async def serve_mcp(
    request: ApiRequest, wait: Annotated[float, QueryParameter(ge=0, le=MAX_MCP_WAIT)] = 45
) -> ASGIApp:
    # The SDK takes a second to import, which other requests should not wait for.
    server = await asyncio.to_thread(importlib.import_module, "cogward_gateway.doors.mcp_server")
    request.scope["state"]["mcp"] = request.node, request.caller, wait
    door, body = request.node.part(server.McpDoor), check_json(await request.body())
    unread = [{"type": "http.request", "body": body}]

    async def answer(scope: Any, receive: Any, send: Any) -> None:
        async def receive_again() -> Any:
            return unread.pop() if unread else await receive()

        await door(scope, receive_again, send)

    return answer
