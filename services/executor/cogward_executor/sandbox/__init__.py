"""Where foreign code runs.

async with await node.part(Sandboxes).start(Job(argv=["ls"]), place) as process:
    while chunk := await process.read():
        ...
"""

from cogward_executor.sandbox.choice import Sandboxes
from cogward_executor.sandbox.interface import Job, Process

__all__ = ["Job", "Process", "Sandboxes"]
