"""`policy:` and `audit:` in config.yaml."""

from cogward_settings.section import FilePath, Seconds, Section


class PolicySettings(Section, frozen=True):
    path: FilePath | None = None


class AuditSettings(Section, frozen=True):
    path: FilePath | None = None
    checkpoints: FilePath | None = None  # checkpoints.jsonl in the data folder.
    checkpoint_interval: Seconds = 60

    @property
    def beside(self) -> str | None:
        """The folder for earlier audit files, and for the draft of a new one."""
        return self.path and f"{self.path}.d"
