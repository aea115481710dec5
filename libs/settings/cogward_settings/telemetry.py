"""`telemetry:` in config.yaml."""

from cogward_settings.section import Section


class TelemetrySettings(Section, frozen=True):
    pass
