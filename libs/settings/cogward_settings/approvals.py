"""`approvals:` in config.yaml."""

from typing import Annotated

from msgspec import Meta

from cogward_settings.section import Seconds, Section


class ApprovalSettings(Section, frozen=True):
    expiry: Seconds = 24 * 3600
    # Told of each waiting approval, signed with the secret `approvals_webhook_secret`.
    webhook: Annotated[str, Meta(pattern=r"^https?://[^\s/]+\S*$")] | None = None
