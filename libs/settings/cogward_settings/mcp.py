"""`mcp:` in config.yaml."""

from cogward_settings.section import Section


class McpSettings(Section, frozen=True):
    pass
