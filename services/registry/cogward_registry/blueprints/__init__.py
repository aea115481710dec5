"""Workspaces as files.

Each part reads its sections from the read models, and applies them with the commands that the API
uses. All parts share one transaction. A plan is that transaction, rolled back.
"""

from cogward_registry.blueprints import commands

__all__ = ["commands"]
