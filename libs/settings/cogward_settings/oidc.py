"""`oidc:` in config.yaml."""

from cogward_settings.section import Section


class OidcSettings(Section, frozen=True):
    pass
