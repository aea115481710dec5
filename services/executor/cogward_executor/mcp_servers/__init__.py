"""The client of MCP servers. Only `session` and `transports` import the SDK, and only on first use."""

from cogward_executor.mcp_servers import calling

__all__ = ["calling"]
