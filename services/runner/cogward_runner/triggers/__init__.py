"""Schedules and webhooks."""

from cogward_runner.triggers import editing, firing

__all__ = ["editing", "firing"]
