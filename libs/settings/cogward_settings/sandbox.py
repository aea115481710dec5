"""`sandbox:` and `sandboxes:` in config.yaml."""

from typing import Annotated, Literal

from msgspec import Meta

from cogward_settings.section import Count, FilePath, Seconds, Section

SandboxKind = Literal["auto", "bubblewrap", "docker", "kubernetes", "subprocess"]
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


class KubernetesSettings(Section, frozen=True):
    """The Helm chart sets these, and makes the policies and rights that go with them."""

    name: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9-]{0,45}$")] = "cogward-sandbox"  # Jobs' names begin so.
    namespace: str | None = None  # The executor's own. In another, no job gets a workspace.
    runtime_class: str | None = None
    pull_policy: Literal["Always", "IfNotPresent", "Never"] = "IfNotPresent"
    pull_secrets: list[str] = []
    node_selector: dict[str, str] = {}  # For jobs with no workspace; the others run beside the executor.
    tolerations: list[dict[str, str | int]] = []
    start_timeout: Seconds = 120
    probe_port: Annotated[int, Meta(ge=1024, le=65535)] = 8712
    allow_unenforced_network: bool = False


class SandboxSettings(Section, frozen=True):
    gears: GearCeilings = GearCeilings()
    commands: CommandCeilings = CommandCeilings()
    running: Count = 16  # Gears and commands at once in one executor; more wait their turn.
    pool: Annotated[int, Meta(ge=0, le=64)] = 2  # Sandboxes kept started for gears.
    programs: list[FilePath] = []  # Folders that bubblewrap shows read-only; each one's bin is on PATH.
    environment: list[str] = []  # More of the server's variables for commands and terminals.
    image: str = "cogward-sandbox"
    container: str | None = None  # The executor's own, if its host name is not the container's id.
    kubernetes: KubernetesSettings = KubernetesSettings()
    terminal_idle: Seconds = 1800
