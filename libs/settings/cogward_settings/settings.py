"""Every setting. Flags come first, then COGWARD_* variables, then config.yaml, then these defaults."""

import os
import socket
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from cogward_proto.errors import RefusedError
from cogward_settings.approvals import ApprovalSettings
from cogward_settings.audit import AuditSettings, PolicySettings
from cogward_settings.context import ContextSettings
from cogward_settings.mcp import McpSettings
from cogward_settings.models import ModelSettings
from cogward_settings.oidc import OidcSettings
from cogward_settings.sandbox import SandboxKind, SandboxSettings
from cogward_settings.search import SearchSettings
from cogward_settings.section import Address, Count, FilePath, Seconds, Section, host_and_port
from cogward_settings.telemetry import TelemetrySettings
from cogward_settings.triggers import TriggerSettings


class WorkspaceSettings(Section, frozen=True):
    root: FilePath | None = None  # The files of the workspace `default`.
    allowed_roots: list[FilePath] = []  # Admins may point workspaces at folders below these.
    hidden: list[str] = []  # For `default`, besides the built-in patterns.

    @property
    def roots(self) -> list[str]:
        """Every folder in which an attached one may lie."""
        return [*self.allowed_roots, *filter(None, [self.root])]


class RunSettings(Section, frozen=True):
    model_calls: Count = 16  # For each agent in a run.
    tree_model_calls: Count = 128
    tool_timeout: Seconds = 30
    active: Count = 1024  # Run trees at work in one runner; more wait in the queue.


class ExecutorSettings(Section, frozen=True):
    shards: Count = 1
    shard: Annotated[int, Meta(ge=0)] = 0


class Settings(Section, frozen=True, dict=True):
    data: FilePath = "~/.cogward"
    config: FilePath | None = None  # The file that was read.
    listen: Address = "127.0.0.1:8710"
    public_url: str | None = None
    allowed_hosts: list[str] = []
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    secrets_dir: FilePath | None = None
    database_url: str | None = None
    database_connections: Count = 8
    nats_url: str | None = None
    nats_ca: FilePath | None = None
    migrate: bool = True
    drain: Annotated[float, Meta(ge=0, le=3600)] = 10
    model: ModelSettings = ModelSettings()
    workspace: WorkspaceSettings = WorkspaceSettings()
    runs: RunSettings = RunSettings()
    policy: PolicySettings = PolicySettings()
    approvals: ApprovalSettings = ApprovalSettings()
    audit: AuditSettings = AuditSettings()
    mcp: McpSettings = McpSettings()
    executor: ExecutorSettings = ExecutorSettings()
    sandbox: SandboxKind = "auto"
    sandboxes: SandboxSettings = SandboxSettings()
    terminal: bool = False
    context: ContextSettings = ContextSettings()
    egress: bool = False
    search: SearchSettings = SearchSettings()
    oidc: OidcSettings = OidcSettings()
    triggers: TriggerSettings = TriggerSettings()
    telemetry: TelemetrySettings = TelemetrySettings()

    @cached_property
    def data_folder(self) -> Path:
        return Path(self.data).expanduser()

    @cached_property
    def secrets_folder(self) -> Path:
        return Path(self.secrets_dir) if self.secrets_dir else self.data_folder / "secrets"

    @cached_property
    def run_folder(self) -> Path:
        """What holds only while `cogward up` runs: addresses and process ids."""
        return self.data_folder / "run"

    @cached_property
    def checkpoints_file(self) -> Path:
        return Path(self.audit.checkpoints or self.data_folder / "checkpoints.jsonl")

    @cached_property
    def public_key_file(self) -> Path:
        return self.data_folder / "audit.pub"

    @cached_property
    def address(self) -> tuple[str, int]:
        return host_and_port(self.listen)

    def listener(self) -> socket.socket:
        host, port = self.address
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            return socket.create_server((host, port), family=family, backlog=2048)
        except OSError as error:
            why = str(error.strerror).partition(" (")[0]
            message = f"cannot listen on {self.listen} ({why}); choose another with --listen"
            raise RefusedError("conflict", message) from None

    @cached_property
    def local_url(self) -> str:
        host, _, port = self.listen.rpartition(":")
        return f"http://{'127.0.0.1' if host in ('0.0.0.0', '[::]') else host}:{port}"  # noqa: S104

    @cached_property
    def url(self) -> str:
        return (self.public_url or self.local_url).rstrip("/")

    def secret(self, name: str) -> str | None:
        """From COGWARD_<NAME> or the setting of that name, else from a file in the secrets folder."""
        if value := os.environ.get(f"COGWARD_{name.upper()}") or getattr(self, name, None):
            return value
        for folder in (self.secrets_folder, self.run_folder):
            if (folder / name).is_file():
                return (folder / name).read_text("utf-8").strip()
        return None

    def needed_secret(self, name: str) -> str:
        if value := self.secret(name):
            return value
        where = f"COGWARD_{name.upper()} or the file {self.secrets_folder / name}"
        raise RefusedError("invalid", f"{name} is not set; run `cogward up`, or give it in {where}")
