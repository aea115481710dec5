"""Safe access to a workspace's folder. The file tools, undo and MCP tools are built on it."""
