"""The gear catalog."""

from cogward_registry.gears import catalog, grants, history, review, tools

__all__ = ["catalog", "grants", "history", "review", "tools"]
