"""`triggers:` in config.yaml."""

from typing import Annotated

from msgspec import Meta

from cogward_settings.section import Section

HOST = r"([A-Za-z0-9_.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?"


class TriggerSettings(Section, frozen=True):
    # Where callbacks may go, as `host`, `host:port` or `http://host:port`. With no scheme it is https.
    callback_hosts: list[Annotated[str, Meta(pattern=rf"^(https?://)?{HOST}/?$")]] = []
