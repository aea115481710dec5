"""Workspace files, for agents and for people."""

from cogward_executor.files import browsing, reading, removal, searching, writing

__all__ = ["browsing", "reading", "removal", "searching", "writing"]
