"""Undoing the file changes of a run, from copies saved before each call that could make any."""

from cogward_executor.undo import restoring, store

__all__ = ["restoring", "store"]
