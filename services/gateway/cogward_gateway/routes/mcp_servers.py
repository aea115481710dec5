"""The MCP servers that agents use."""

from litestar import delete, get, post
from litestar.params import FromPath, FromQuery, JSONBody

from cogward_gateway.permissions import admin_only, may_own, may_view, signed_in
from cogward_gateway.requests import ApiRequest
from cogward_proto import mcp as proto
from cogward_proto.mcp import McpGrant, McpServer
from cogward_proto.messages import Named, Page
from cogward_views import mcp


async def _server(request: ApiRequest, name: str) -> McpServer:
    return await mcp.server(request.db, request.node.settings, name, admin=request.caller.is_admin)


@get("/mcp/servers", guards=[signed_in])
async def list_mcp_servers(request: ApiRequest) -> Page[McpServer]:
    return Page([await _server(request, name) for name in request.node.settings.mcp.named])


@get("/mcp/servers/{name:str}", guards=[signed_in])
async def get_mcp_server(request: ApiRequest, name: FromPath[str]) -> McpServer:
    return await _server(request, name)


@post("/mcp/servers/{name:str}/refresh", guards=[admin_only], status_code=200)
async def refresh_mcp_server(request: ApiRequest, name: FromPath[str]) -> McpServer:
    """Start the server if need be, and list its tools again. A failure is in `problem`."""
    await request.ask(proto.REFRESH_MCP, Named(name))
    return await _server(request, name)


@post("/mcp/servers/{name:str}/accept", guards=[admin_only], status_code=200)
async def accept_mcp_tools(
    request: ApiRequest, name: FromPath[str], data: JSONBody[proto.McpDigest]
) -> McpServer:
    """Put the server's latest definitions in service, if they are still those with this digest."""
    await request.ask(proto.ACCEPT_MCP, proto.AcceptMcpTools(name, data.digest))
    return await _server(request, name)


@get("/workspaces/{workspace:str}/mcp", guards=[may_view])
async def list_mcp_grants(request: ApiRequest) -> Page[McpGrant]:
    return Page(await mcp.grants(request.db, request.caller.here, tuple(request.node.settings.mcp.named)))


@post("/workspaces/{workspace:str}/mcp", guards=[may_own])
async def grant_mcp_server(request: ApiRequest, data: JSONBody[McpGrant]) -> McpGrant:
    """Only an admin can, since a server acts with the operator's credentials."""
    return await request.ask(proto.GRANT_MCP, data)


@delete("/workspaces/{workspace:str}/mcp/{name:str}", guards=[may_own])
async def revoke_mcp_server(
    request: ApiRequest, name: FromPath[str], agent: FromQuery[str | None] = None
) -> None:
    await request.ask(proto.REVOKE_MCP, McpGrant(name, agent))
