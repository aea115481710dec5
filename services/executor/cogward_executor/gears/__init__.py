"""Running gears. Code and files go in on stdin and come back on stdout, so no sandbox needs a mount."""

from cogward_executor.gears import running

__all__ = ["running"]
