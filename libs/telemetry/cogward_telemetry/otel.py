"""The OpenTelemetry side of tracing.py."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.metadata import version
from uuid import UUID

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON, ParentBased
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from cogward_settings.telemetry import TelemetrySettings

_PROPAGATOR = TraceContextTextMapPropagator()


def _root_span_id(run: UUID) -> int:
    return run.int & (2**64 - 1)


class _Ids(RandomIdGenerator):
    run: UUID | None = None  # Set while a run's root span is made.

    def generate_trace_id(self) -> int:
        return self.run.int if self.run else super().generate_trace_id()

    def generate_span_id(self) -> int:
        return _root_span_id(self.run) if self.run else super().generate_span_id()


class Tracers:
    """A provider for each service, so that those in one process still show apart."""

    def __init__(self, settings: TelemetrySettings) -> None:
        endpoint = (settings.otlp_endpoint or "").rstrip("/").removesuffix("/v1/traces")
        exporter = OTLPSpanExporter(f"{endpoint}/v1/traces", timeout=3)
        self._processor = BatchSpanProcessor(exporter, max_queue_size=16384, schedule_delay_millis=1000)
        self._sample, self._ids = settings.sample, _Ids()
        self._tracers: dict[str, trace.Tracer] = {}

    def close(self) -> None:
        self._processor.shutdown()  # type: ignore[no-untyped-call]

    def _tracer(self, service: str) -> trace.Tracer:
        if service not in self._tracers:
            resource = Resource.create(
                {"service.name": f"cogward-{service}", "service.version": version("cogward")}
            )
            provider = TracerProvider(
                ParentBased(ALWAYS_ON), resource, shutdown_on_exit=False, id_generator=self._ids
            )
            provider.add_span_processor(self._processor)
            self._tracers[service] = provider.get_tracer("cogward")
        return self._tracers[service]

    @contextmanager
    def _active(self, span: trace.Span) -> Iterator[None]:
        with trace.use_span(span, end_on_exit=True, record_exception=False, set_status_on_exception=False):
            try:
                yield
            except Exception as error:
                self.note({"error.type": getattr(error, "code", type(error).__name__)})
                raise

    def child(self, service: str, name: str, kind: str) -> AbstractContextManager[object]:
        if not trace.get_current_span().is_recording():
            return nullcontext()
        return self._active(self._tracer(service).start_span(name, kind=trace.SpanKind[kind]))

    def of_run(self, service: str, name: str, run: UUID, *, root: bool) -> AbstractContextManager[object]:
        if zlib.crc32(run.bytes) >= self._sample * 2**32:  # Every process makes the same choice.
            return trace.use_span(trace.INVALID_SPAN)
        parent = trace.SpanContext(
            run.int, _root_span_id(run), is_remote=True, trace_flags=trace.TraceFlags(1)
        )
        context = Context() if root else trace.set_span_in_context(trace.NonRecordingSpan(parent), Context())
        tracer = self._tracer(service)
        self._ids.run = run if root else None
        span = tracer.start_span(name, context, attributes={"cogward.run.id": str(run)})
        self._ids.run = None
        return self._active(span)

    def served(self, service: str, name: str, headers: Mapping[str, str]) -> AbstractContextManager[object]:
        context = _PROPAGATOR.extract(headers, Context())
        return self._active(
            self._tracer(service).start_span(
                name, context, trace.SpanKind.SERVER, {"messaging.system": "nats"}
            )
        )

    def note(self, attributes: Mapping[str, str | int | float | bool | None]) -> None:
        span = trace.get_current_span()
        span.set_attributes({name: value for name, value in attributes.items() if value is not None})
        if attributes.get("error.type"):
            span.set_status(trace.StatusCode.ERROR)

    def headers(self) -> dict[str, str] | None:
        carrier: dict[str, str] = {}
        _PROPAGATOR.inject(carrier)
        return carrier or None

    def current_ids(self) -> dict[str, str]:
        context = trace.get_current_span().get_span_context()
        return (
            {"trace_id": f"{context.trace_id:032x}", "span_id": f"{context.span_id:016x}"}
            if context.is_valid
            else {}
        )
