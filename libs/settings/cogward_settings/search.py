"""`search:` in config.yaml."""

from cogward_settings.section import Section


class SearchSettings(Section, frozen=True):
    pass
