"""`sandbox:` and `sandboxes:` in config.yaml."""

from typing import Literal

from cogward_settings.section import Section

SandboxKind = Literal["auto", "bubblewrap", "docker", "subprocess"]


class SandboxSettings(Section, frozen=True):
    pass
