"""MCP servers: the tools that they list, an admin's acceptance of those, and grants."""

from typing import Literal
from uuid import UUID

from cogward_proto.calls import Place
from cogward_proto.limits import MIB, limit
from cogward_proto.messages import Command, Event, Line, Message, Named, Nothing
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import Json

MAX_MCP_NAME = limit("An MCP tool's name", 256, "characters", "the tool is left out")
MAX_MCP_DESCRIPTION = limit("An MCP tool's description, as a model gets it", 4000, "characters", "cut")
MAX_MCP_TOOLS = limit("Tools of one MCP server", 1000, "tools", "the server is not used")
MAX_MCP_LISTING = limit("Tool definitions of one MCP server", 4 * MIB, "bytes", "the server is not used")
MAX_MCP_MESSAGE = limit(
    "One message from an MCP server", 32 * MIB, "bytes", "the call fails, and the session ends"
)

EVERY_SERVER = "*"


class McpDefinition(Message, frozen=True):
    """All that is taken from a server about a tool. Its hints are left out, since they grant nothing."""

    name: str
    description: str
    schema: Json


class McpListing(Message, frozen=True):
    tools: list[McpDefinition]  # In the order of names.


class McpTool(Message, frozen=True, kw_only=True):
    name: str
    alias: str  # What agents call it.
    state: Literal["accepted", "new", "changed", "removed"]
    accepted: McpDefinition | None
    latest: McpDefinition | None


class McpServer(Message, frozen=True, kw_only=True):
    name: str
    transport: Literal["stdio", "http"]
    runs: str | None  # Its command line or address; for admins.
    network: bool
    untrusted: bool
    status: Literal["disabled", "not_started", "failing", "changed", "ready"]
    problem: str | None = None
    tools: list[McpTool] = []
    digest: str | None = None  # Of the latest definitions; give it back to accept them.


class McpGrant(Command, frozen=True):
    server: Line
    agent: Line | None = None  # Null for every agent in the workspace.


class McpDigest(Command, frozen=True):
    digest: Line


class AcceptMcpTools(Command, frozen=True):
    server: Line
    digest: Line


class ReportMcpTools(Command, frozen=True):
    server: str
    listing: McpListing


class ProbeMcpServer(Command, frozen=True):
    server: str
    place: Place | None  # None for an empty folder.


class McpProbed(Message, frozen=True):
    listed: bool  # False if the executor is stopping, which says nothing of the server.


class McpToolsListed(Event, frozen=True, kw_only=True, tag="mcp.listed.v1"):
    server: str
    digest: str
    content: McpListing | None = None


class McpToolsAccepted(Event, frozen=True, kw_only=True, tag="mcp.accepted.v1"):
    server: str
    digest: str


class McpGranted(Event, frozen=True, kw_only=True, tag="mcp.granted.v1"):
    server: str
    agent: UUID | None = None


class McpRevoked(Event, frozen=True, kw_only=True, tag="mcp.revoked.v1"):
    server: str
    agent: UUID | None = None


GRANT_MCP = Endpoint("registry.v1.mcp.grant", McpGrant, McpGrant, repeatable=True)
REVOKE_MCP = Endpoint("registry.v1.mcp.revoke", McpGrant, Nothing)
ACCEPT_MCP = Endpoint("registry.v1.mcp.accept", AcceptMcpTools, Nothing, repeatable=True)
REFRESH_MCP = Endpoint("registry.v1.mcp.refresh", Named, Nothing, timeout=110)
REPORT_MCP = Endpoint(
    "registry.v1.mcp.report", ReportMcpTools, Nothing, ("executor",), timeout=5, repeatable=True
)
PROBE_MCP = Endpoint("executor.v1.mcp.probe", ProbeMcpServer, McpProbed, ("registry",), "shard", 100)
