"""The base types of everything that is sent or stored."""

import hashlib
import os
import time
from typing import Annotated, Any, Generic, TypeVar, get_args
from uuid import UUID

from msgspec import UNSET, Meta, Struct, json, structs

from cogward_proto.limits import limit

MAX_NAME = limit("The name of a workspace, agent, gear or the like", 56, "characters", "400")
MAX_LABEL = limit("A model's name, a search's glob, a cursor, or a filter by name", 200, "characters", "400")
MAX_LINE = limit("Any other field of one line", 500, "characters", "400")
MAX_REMARK = limit(
    "An approver's note, a rule's reason, a callback URL or a search's regex", 2000, "characters", "400"
)
MAX_PROSE = limit("An agent's role or a trigger's message", 200_000, "characters", "400")

T = TypeVar("T")

Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$(?!\n)", max_length=MAX_NAME)]
Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f]*$(?!\n)", max_length=MAX_LINE)]
Prose = Annotated[str, Meta(pattern=r"^[^\x00]*$", max_length=MAX_PROSE)]
_IN_WORDS = {
    f"Expected `str` matching regex {get_args(kind)[1].pattern!r}": words
    for kind, words in (
        (Name, "a name is letters, digits, - and _, and starts with a letter or digit"),
        (Line, "this must be one line"),
        (Prose, "this must not hold a NUL character"),
    )
}


def explained(message: str) -> str:
    """A validation error's message, with words in place of our patterns."""
    for pattern, words in _IN_WORDS.items():
        message = message.replace(pattern, words)
    return message


class Message(Struct, frozen=True):
    """A reply, or a part of one. Readers skip unknown fields, so replicas can differ in version."""


class Command(Struct, frozen=True, forbid_unknown_fields=True):
    """A request. A misspelt field is an error, never a default."""


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    """A fact in the log, with a written-out, versioned tag.

    A field named `content` is stored beside the log and reads as None once erased. All free text
    goes there. The other fields can never be erased.
    """


class Nothing(Message, frozen=True):
    pass


class Named(Command, frozen=True):
    """One thing, by name or id."""

    name: Line


class Text(Message, frozen=True):
    text: str


class Page(Struct, Generic[T], frozen=True):
    """Part of a list. Pass `next` as `cursor` for the rest."""

    items: list[T]
    next: str | None = None


def new_id() -> UUID:
    """A version 7 UUID: ordered by time, so that inserts stay at one end of an index."""
    noise = int.from_bytes(os.urandom(10)) & ~(0xF << 76 | 0x3 << 62)
    return UUID(int=time.time_ns() // 1_000_000 << 80 | 0x7 << 76 | 0x2 << 62 | noise)


def digest_of(value: object) -> str:
    """The same for equal values, whatever the order of their keys."""
    return hashlib.sha256(json.encode(value, order="sorted")).hexdigest()


def changed_fields(changes: Struct) -> dict[str, Any]:
    """Those that the sender gave."""
    return {name: value for name, value in structs.asdict(changes).items() if value is not UNSET}
