"""`sandbox:` and `sandboxes:` in config.yaml."""

from typing import Annotated, Literal

from msgspec import Meta

from cogward_settings.section import Count, FilePath, Seconds, Section

SandboxKind = Literal["auto", "bubblewrap", "docker", "subprocess"]
Megabytes = Annotated[int, Meta(ge=16, le=1_000_000)]
Processes = Annotated[int, Meta(ge=16, le=1_000_000)]
Cpus = Annotated[float, Meta(ge=0.05, le=1024)]


class GearCeilings(Section, frozen=True):
    memory_mb: Megabytes = 512
    processes: Processes = 256
    cpus: Cpus = 1
    scratch_mb: Megabytes = 128  # Each folder that is kept in memory, such as /tmp.


class CommandCeilings(GearCeilings, frozen=True):
    """For commands, terminals and MCP servers, which build and test real projects."""

    memory_mb: Megabytes = 2048
    processes: Processes = 1024
    cpus: Cpus = 4
    scratch_mb: Megabytes = 1024


class SandboxSettings(Section, frozen=True):
    gears: GearCeilings = GearCeilings()
    commands: CommandCeilings = CommandCeilings()
    running: Count = 16  # Gears and commands at once in one executor; more wait their turn.
    pool: Annotated[int, Meta(ge=0, le=64)] = 2  # Sandboxes kept started for gears.
    programs: list[FilePath] = []  # Folders that bubblewrap shows read-only; each one's bin is on PATH.
    environment: list[str] = []  # More of the server's variables for commands and terminals.
    image: str = "cogward-sandbox"
    container: str | None = None  # The executor's own, if its host name is not the container's id.
    terminal_idle: Seconds = 1800
