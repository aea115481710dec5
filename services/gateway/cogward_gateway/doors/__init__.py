"""The OpenAI-compatible and MCP doors."""
