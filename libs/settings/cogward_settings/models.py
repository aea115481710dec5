"""`model:` in config.yaml."""

from cogward_proto.models import Provider, ProviderKind, Retries, Tokens
from cogward_settings.section import Seconds, Section


class ModelSettings(Section, frozen=True):
    provider: ProviderKind = "ollama"
    model: str | None = None
    endpoint: str | None = None
    api_key_env: str | None = None
    timeout: Seconds | None = None
    retries: Retries = 3
    allow_remote: bool = False
    proxy: str | None = None
    window: Tokens | None = None
    discover: list[str] = []  # Where discovery looks, in place of the well-known ports.

    def as_provider(self) -> Provider:
        return Provider(
            name="default",
            kind=self.provider,
            endpoint=self.endpoint or "",
            api_key_env=self.api_key_env,
            allow_remote=self.allow_remote,
            proxy=self.proxy,
            timeout=self.timeout,
            retries=self.retries,
        )
