"""One trace for a run. Its id is the run's, so it holds across services, approvals and crashes.

With no collector named, OpenTelemetry is never imported and a span costs one test. No span holds
the text of a prompt, an argument, a result or an error.
"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING
from uuid import UUID

from cogward_settings.telemetry import TelemetrySettings

if TYPE_CHECKING:
    from cogward_telemetry.otel import Tracers

Attributes = Mapping[str, str | int | float | bool | None]

_NOTHING = nullcontext()
_tracers: list["Tracers"] = []  # One, while tracing is on.


@contextmanager
def exporting(settings: TelemetrySettings) -> Iterator[None]:
    if not settings.otlp_endpoint:
        yield
        return
    from cogward_telemetry.otel import Tracers  # noqa: PLC0415

    _tracers.append(Tracers(settings))
    try:
        yield
    finally:
        _tracers.pop().close()


def span(service: str, name: str, kind: str = "INTERNAL") -> AbstractContextManager[object]:
    """A part of the current trace. Outside a run there is none."""
    return _tracers[0].child(service, name, kind) if _tracers else _NOTHING


def run_span(service: str, name: str, run: UUID, *, root: bool = False) -> AbstractContextManager[object]:
    """The root of a run's trace, or a direct child of that root."""
    return _tracers[0].of_run(service, name, run, root=root) if _tracers else _NOTHING


def served_span(service: str, name: str, headers: Mapping[str, str] | None) -> AbstractContextManager[object]:
    return _tracers[0].served(service, name, headers) if _tracers and headers else _NOTHING


def is_on() -> bool:
    return bool(_tracers)


def note(attributes: Attributes) -> None:
    """Describe the current span. `error.type` marks it as failed."""
    if _tracers:
        _tracers[0].note(attributes)


def headers() -> dict[str, str] | None:
    """What carries the current trace over NATS."""
    return _tracers[0].headers() if _tracers else None


def current_ids() -> dict[str, str]:
    return _tracers[0].current_ids() if _tracers else {}
