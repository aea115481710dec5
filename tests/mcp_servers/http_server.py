"""An MCP server on the SDK's streamable HTTP, listening on the socket that it inherits."""

import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("remote")


@server.tool()
def echo(text: str, ctx: Context) -> str:
    return f"{text} from {ctx.request_context.request.headers['authorization']}"


config = uvicorn.Config(server.streamable_http_app(), log_level="critical", timeout_graceful_shutdown=1)
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
