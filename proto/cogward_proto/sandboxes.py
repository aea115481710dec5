"""Which sandbox is in use, and what it enforces."""

from cogward_proto.limits import limit
from cogward_proto.messages import Message, Nothing
from cogward_proto.subjects import Endpoint

MAX_MASKS = limit(
    "Hidden paths, with their folders, that a sandbox covers", 1400, "paths", "the command is refused"
)


class Ceilings(Message, frozen=True, kw_only=True):
    """Null where nothing enforces one."""

    memory_mb: int | None = None
    processes: int | None = None
    cpus: float | None = None
    scratch_mb: int | None = None


class SandboxStatus(Message, frozen=True, kw_only=True):
    configured: str
    kind: str | None  # Null when none works; `problems` says why.
    waived: bool  # Approved gears, commands and MCP servers run with the server's own access.
    summary: str
    enforced_by: str | None  # `cgroups`, or `rlimits`, where the memory ceiling holds for each process.
    gears: Ceilings
    commands: Ceilings
    problems: list[str]
    terminal: bool  # Whether a terminal can be opened.


SANDBOX_STATUS = Endpoint(
    "executor.v1.sandbox.status", Nothing, SandboxStatus, address="shard", timeout=30, repeatable=True
)
