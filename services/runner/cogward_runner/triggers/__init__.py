"""Schedules and webhooks."""

from cogward_executor.undo import restoring, store

__all__ = ["restoring", "store"]
