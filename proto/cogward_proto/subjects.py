"""NATS subjects as typed contracts. Each service's NATS login is derived from them."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar, get_args

from cogward_proto.messages import Nothing

Service = Literal["registry", "context", "egress", "executor", "policy", "runner", "gateway"]
SERVICES: tuple[Service, ...] = get_args(Service)  # In the order of starting.

Q = TypeVar("Q")
R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Endpoint(Generic[Q, R]):
    """A request and its reply, served by the service that the subject starts with."""

    subject: str
    request: type[Q]
    reply: type[R]
    askers: tuple[Service, ...] = ("gateway",)
    address: Literal["shard", "process"] | None = None  # The subject ends in one replica's address.
    timeout: float = 15
    repeatable: bool = False  # Asking twice does no harm, so a lost message is sent again.

    @property
    def owner(self) -> str:
        return self.subject.partition(".")[0]


@dataclass(frozen=True, eq=False)
class Topic(Generic[Q]):
    """A hint that may be lost. It is published under a key, and heard by key or wildcard."""

    subject: str
    message: type[Q]
    speakers: tuple[Service, ...]
    hearers: tuple[Service, ...]


PING = {
    service: Endpoint(f"{service}.v1.ping", Nothing, Nothing, timeout=1)
    for service in SERVICES
    if service != "gateway"
}
