"""`context:` in config.yaml."""

from cogward_settings.section import Section


class ContextSettings(Section, frozen=True):
    pass
