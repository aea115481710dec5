"""`telemetry:` in config.yaml. Nothing is collected or sent unless it is set here."""

from typing import Annotated, Literal

from msgspec import Meta

from cogward_settings.section import Address, Section


class TelemetrySettings(Section, frozen=True):
    listen: Address | None = None  # For /metrics, /healthz and /readyz of this process.
    otlp_endpoint: str | None = None  # A collector's OTLP/HTTP address, such as http://collector:4318.
    sample: Annotated[float, Meta(ge=0, le=1)] = 1  # The share of runs that are traced.
    log_format: Literal["text", "json"] = "text"
