"""`triggers:` in config.yaml."""

from cogward_settings.section import Section


class TriggerSettings(Section, frozen=True):
    pass
