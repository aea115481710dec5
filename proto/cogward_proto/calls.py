"""How a decided call reaches the one process that runs it."""

from typing import Literal
from uuid import UUID

from cogward_proto.limits import KIB, MIB, limit
from cogward_proto.messages import Message, Nothing
from cogward_proto.subjects import Endpoint, Service
from cogward_proto.tools import Json

MAX_OUTPUT = limit("A tool's output", 256 * KIB, "bytes", "cut, with a note that says so")
MAX_ARGUMENTS = limit("A call's arguments", 4 * MIB, "characters", "the call is denied")
MAX_CALLS = limit("Tool calls in one reply", 128, "calls", "the run fails")
MAX_HELD_CALLS = limit("Calls that one process holds", 8192, "calls", "the call waits its turn")

Outcome = Literal["ok", "error", "timeout", "denied", "rejected", "cancelled", "unknown"]


class Place(Message, frozen=True, kw_only=True):
    """A workspace's files, as the executor needs to know them."""

    workspace: UUID
    root: str | None  # None for a folder that the executor keeps.
    hidden: list[str]


class Approved(Message, frozen=True):
    by: UUID | None
    method: str
    base: str | None = None  # Of the preview that the approver saw.


class Execution(Message, frozen=True, kw_only=True, omit_defaults=True):
    key: str  # The call's id and attempt.
    not_after: float  # Unix time. Later deliveries are refused, so the owner can forget the key.
    tool: str
    handler: str
    arguments: Json
    place: Place
    timeout: float
    target: dict[str, str] = {}
    approved: Approved | None = None
    attachment: bytes | None = None  # A person's upload; it is not logged.


class FollowUp(Message, frozen=True):
    """A further call that a result brings with it. Policy decides it like any other."""

    tool: str
    arguments: Json


class Result(Message, frozen=True, omit_defaults=True):
    text: str
    outcome: Outcome = "ok"
    details: Json = {}  # For people and the audit; the model gets `text`.
    follow_ups: list[FollowUp] = []
    # Nothing was done, because a path is a link: these arguments name its target. Policy decides again.
    relinked: Json | None = None


class Progress(Message, frozen=True, omit_defaults=True):
    """`not_started` is a promise: this key will never run."""

    state: Literal["running", "done", "not_started", "lost"]
    result: Result | None = None


class Keys(Message, frozen=True):
    keys: list[str]


class Process(Message, frozen=True):
    id: str


class Preview(Message, frozen=True, omit_defaults=True):
    diff: str | None = None
    base: str | None = None  # Names the state that the diff starts from.
    relinked: Json | None = None


OWNERS: tuple[Service, ...] = ("executor", "registry", "context", "egress")
HOLD_SECONDS = 3  # An owner answers `running` after this long, so that a lost reply costs little.
_WAIT = HOLD_SECONDS + 2
_RESTART = 90  # A shard has one process, so its calls wait while it drains and is replaced.

HELLO = {
    owner: Endpoint(
        f"{owner}.v1.call.hello", Nothing, Process, ("runner",), "shard", _RESTART, repeatable=True
    )
    for owner in OWNERS
}
PREVIEW = {
    owner: Endpoint(
        f"{owner}.v1.call.preview", Execution, Preview, ("runner",), "shard", _RESTART, repeatable=True
    )
    for owner in OWNERS
}
START = {
    owner: Endpoint(f"{owner}.v1.call.start", Execution, Progress, ("runner",), "process", _WAIT)
    for owner in OWNERS
}
COLLECT = {
    owner: Endpoint(f"{owner}.v1.call.collect", Keys, Progress, ("runner",), "process", _WAIT)
    for owner in OWNERS
}
# Its result is committed or no longer wanted: stop it if it runs, and let go of it.
RELEASE = {
    owner: Endpoint(f"{owner}.v1.call.release", Keys, Nothing, ("runner",), "process") for owner in OWNERS
}
