"""Prometheus metrics. No label holds a name that a user or a model can make up without bound."""

from collections.abc import Iterable
from functools import cache
from typing import Any, get_args

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from cogward_proto import catalog
from cogward_proto import run_events as ev
from cogward_proto.decisions import Action
from cogward_proto.messages import Event
from cogward_proto.web import WebSearchEnded

disable_created_metrics()  # type: ignore[no-untyped-call]
_QUICK = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
_SLOW = (0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300)

RUNS_ENDED = Counter("cogward_runs_ended", "Run trees that ended", ["status"])
RUNS = Gauge("cogward_runs", "Unfinished run trees in the install; every runner reports the same", ["status"])
QUEUE_AGE = Gauge("cogward_queue_age_seconds", "Age of the oldest run that could start and has not")
DECISIONS = Counter("cogward_decisions", "Decisions on calls", ["action", "by"])
APPROVALS = Counter("cogward_approvals_answered", "Approvals that ended", ["answer"])
APPROVALS_WAITING = Gauge(
    "cogward_approvals_waiting", "Approvals that wait; every policy replica reports the same"
)
APPROVAL_AGE = Gauge("cogward_approval_age_seconds", "Age of the oldest waiting approval")
CALLS = Histogram("cogward_call_seconds", "Calls that got their result", ["tool", "outcome"], buckets=_SLOW)
CALLS_RUNNING = Gauge("cogward_calls_running", "Calls that this process is running", ["tool"])
MODEL_CALLS = Histogram(
    "cogward_model_call_seconds", "Model calls that were answered", ["model"], buckets=_SLOW
)
TOKENS = Counter("cogward_tokens", "Tokens that providers reported", ["model", "kind"])
UNREPORTED = Counter("cogward_model_calls_unreported", "Model calls whose usage is unknown", ["model"])
COST = Counter("cogward_cost", "Spend on models that have a price", ["model"])
SEARCHES = Counter("cogward_searches", "Web searches, by the engine that had results", ["engine"])
SANDBOXES = Gauge("cogward_sandboxes", "Sandboxes that are open, the pool's included")
SANDBOX_STARTS = Histogram("cogward_sandbox_start_seconds", "Starts of a sandbox", buckets=_SLOW)
SANDBOX_FAILURES = Counter("cogward_sandbox_failures", "Sandboxes that could not start")
CHANGES = Counter("cogward_changes", "Events outside runs", ["event"])
COMMITS = Histogram("cogward_commit_seconds", "Shared commits of run events", buckets=_QUICK)
COMMIT_ERRORS = Counter("cogward_commit_errors", "Shared commits that failed and are tried again")
UNSEALED_AGE = Gauge("cogward_log_lag_seconds", "Age of the oldest event that the chain does not cover yet")
SEALED = Gauge("cogward_log_position", "Events that the chain covers")
VERIFY_FAILURES = Counter("cogward_verify_failures", "Verifications of the live log that failed")
HTTP = Histogram(
    "cogward_http_request_seconds",
    "HTTP requests, until their first byte",
    ["route", "status"],
    buckets=_QUICK,
)
SOCKETS = Gauge("cogward_websockets", "Open WebSockets")
ERRORS = Counter("cogward_errors", "Unexpected errors, as logged")
# Not `service`, a label that Kubernetes discovery takes for itself.
NATS_CONNECTED = Gauge("cogward_nats_connected", "Whether a service is connected to NATS", ["component"])
DATABASE_CONNECTED = Gauge("cogward_database_connected", "Whether Postgres answers a service", ["component"])

collecting: list[bool] = []  # Not empty once something serves the metrics.


@cache
def labelled(metric: Any, *labels: str) -> Any:
    """`labels` takes a lock and checks its arguments at every call."""
    return metric.labels(*labels)


def begin_collecting() -> None:
    """Prometheus sees no increase in a series that starts at 1, so those that are known start at 0."""
    collecting.append(True)
    for status in get_args(ev.RunFinished.__annotations__["status"]):
        labelled(RUNS_ENDED, status)
    for answer in get_args(ev.ApprovalAnswered.__annotations__["answer"]):
        labelled(APPROVALS, answer)
    for action in get_args(Action):
        labelled(DECISIONS, action, "rule")
    labelled(DECISIONS, "DENY", "boundary")
    labelled(SEARCHES, "none")


def tool_label(tool: str) -> str:
    return tool if tool in catalog.tools() else "gear" if tool.startswith("gear_") else "other"


def count(events: Iterable[Event]) -> None:
    """Count events once they are committed."""
    for event in events if collecting else ():
        if isinstance(event, ev.CallDecided):
            labelled(DECISIONS, event.action, "boundary" if event.boundary else "rule").inc()
        elif isinstance(event, ev.CallFinished):
            labelled(CALLS, tool_label(event.tool), event.outcome).observe(event.ms / 1000)
        elif isinstance(event, ev.ModelUsed):
            _count_spend(event)
        elif isinstance(event, ev.RunFinished):
            labelled(RUNS_ENDED, event.status).inc()
        elif isinstance(event, ev.ApprovalAnswered):
            labelled(APPROVALS, event.answer).inc()
        elif isinstance(event, WebSearchEnded):
            labelled(SEARCHES, event.engine or "none").inc()
        elif not isinstance(event, ev.RunEvent):
            labelled(CHANGES, catalog.tag_of(type(event)).rpartition(".")[0]).inc()


def _count_spend(event: ev.ModelUsed) -> None:
    labelled(MODEL_CALLS, event.model).observe(event.ms / 1000)
    if event.cost is not None:
        labelled(COST, event.model).inc(event.cost)
    if (usage := event.usage) is None:
        labelled(UNREPORTED, event.model).inc()
        return
    for kind, tokens in (
        ("input", usage.input_tokens),
        ("output", usage.output_tokens),
        ("cached", usage.cached_tokens),
    ):
        if tokens > 0:
            labelled(TOKENS, event.model, kind).inc(tokens)
