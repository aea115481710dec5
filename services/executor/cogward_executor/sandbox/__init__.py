"""Where foreign code runs.

async with await node.part(Sandboxes).start(Job(argv=["ls"]), place) as process:
    while chunk := await process.read():
        ...
"""

from cogward_executor.sandbox.interface import Job, Process
from cogward_executor.sandbox.sandboxes import Sandboxes

__all__ = ["Job", "Process", "Sandboxes"]
