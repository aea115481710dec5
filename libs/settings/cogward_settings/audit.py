"""`policy:` and `audit:` in config.yaml."""

from cogward_settings.section import FilePath, Seconds, Section


class PolicySettings(Section, frozen=True):
    path: FilePath | None = None


class AuditSettings(Section, frozen=True):
    path: FilePath | None = None
    checkpoints: FilePath | None = None  # checkpoints.jsonl in the data folder.
    checkpoint_interval: Seconds = 60
