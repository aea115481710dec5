"""Decorators by which a service's files declare what they do. The host imports them all."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.subjects import Endpoint

Q = TypeVar("Q")
R = TypeVar("R")
Handler = Callable[[Node, Caller, Q], Awaitable[R]]
Job = Callable[[Node], Awaitable[None]]


@dataclass
class Declared:
    handlers: dict[Endpoint[Any, Any], Handler[Any, Any]] = field(default_factory=dict)
    starts: list[tuple[int, Job]] = field(default_factory=list)
    gauges: list[Job] = field(default_factory=list)
    periodic: list[tuple[float, Job]] = field(default_factory=list)


DECLARED: defaultdict[str, Declared] = defaultdict(Declared)


def _declared_by(function: Callable[..., Any]) -> Declared:
    return DECLARED[function.__module__.partition(".")[0].removeprefix("cogward_")]


def handles(endpoint: Endpoint[Q, R]) -> Callable[[Handler[Q, R]], Handler[Q, R]]:
    def declare(handler: Handler[Q, R]) -> Handler[Q, R]:
        DECLARED[endpoint.owner].handlers[endpoint] = handler
        return handler

    return declare


def on_start(order: int = 0) -> Callable[[Job], Job]:
    """Runs before the service takes requests, lower orders first. An error stops the start."""

    def declare(job: Job) -> Job:
        _declared_by(job).starts.append((order, job))
        return job

    return declare


def every(seconds: float) -> Callable[[Job], Job]:
    """Runs at the start and after each pause, in every replica. An error is logged."""

    def declare(job: Job) -> Job:
        _declared_by(job).periodic.append((seconds, job))
        return job

    return declare


def gauges(job: Job) -> Job:
    """Runs when the metrics are read, to set gauges."""
    _declared_by(job).gauges.append(job)
    return job
