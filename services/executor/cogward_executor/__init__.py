"""Workspace files, commands, gears, MCP servers and terminals. It has no database login."""
