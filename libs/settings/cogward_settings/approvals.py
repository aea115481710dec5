"""`approvals:` in config.yaml."""

from cogward_settings.section import Seconds, Section


class ApprovalSettings(Section, frozen=True):
    expiry: Seconds = 24 * 3600
