"""`search:` in config.yaml. It takes effect with `egress: true`."""

from typing import Annotated

from msgspec import Meta

from cogward_proto.web import EngineName
from cogward_settings.section import Section


class EngineSettings(Section, frozen=True):
    url: str | None = None  # In place of the engine's own. Only an address named here may be private.
    api_key_env: str | None = None  # By default the secret <engine>_api_key.


class SearchSettings(Section, frozen=True):
    engines: list[EngineName] = []  # Asked in this order, until one has results.
    timeout: Annotated[float, Meta(gt=0, le=25)] = 10  # Seconds for each engine.
    echopage: EngineSettings = EngineSettings()
    duckduckgo: EngineSettings = EngineSettings()
    brave: EngineSettings = EngineSettings()
    searxng: EngineSettings = EngineSettings()
