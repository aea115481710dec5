"""`policy:` and `audit:` in config.yaml."""

from cogward_settings.section import FilePath, Section


class PolicySettings(Section, frozen=True):
    path: FilePath | None = None


class AuditSettings(Section, frozen=True):
    path: FilePath | None = None
