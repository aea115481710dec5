"""`model:` in config.yaml."""

from cogward_proto.models import ProviderKind
from cogward_settings.section import Count, Seconds, Section


class ModelSettings(Section, frozen=True):
    provider: ProviderKind = "ollama"
    model: str | None = None
    endpoint: str | None = None
    api_key_env: str | None = None
    timeout: Seconds | None = None
    allow_remote: bool = False
    window: Count | None = None
