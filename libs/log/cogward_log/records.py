"""Events on their way into the log and out of it."""

import hashlib
import os
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID

import asyncpg
import msgspec

from cogward_log.database import Db
from cogward_proto import catalog
from cogward_proto.callers import Caller
from cogward_proto.messages import Event

E_co = TypeVar("E_co", bound=Event, covariant=True)

INSTALL = UUID(int=0)  # The stream, and the scope, of what belongs to no workspace.
_encode = msgspec.json.Encoder().encode


class Draft(NamedTuple):
    """The SQL type log.draft."""

    stream: UUID
    workspace: UUID | None
    actor: UUID | None
    cause: UUID | None
    at: datetime
    type: str
    data: str
    digest: bytes | None
    salt: bytes | None
    body: bytes | None


@dataclass(frozen=True, slots=True)
class Record(Generic[E_co]):
    id: int
    at: datetime
    stream: UUID
    workspace: UUID | None
    actor: UUID | None
    cause: UUID | None
    event: E_co
    erased: bool = False


def content_digest(salt: bytes, body: bytes) -> bytes:
    return hashlib.sha256(salt + body).digest()


def draft(event: Event, stream: UUID, caller: Caller, at: datetime) -> Draft:
    digest = salt = body = None
    if (content := getattr(event, "content", None)) is not None:
        salt, body = os.urandom(16), _encode(content)
        digest = content_digest(salt, body)
        event = msgspec.structs.replace(event, content=None)
    tag, data = catalog.tag_of(type(event)), _encode(event).decode()
    return Draft(stream, caller.workspace, caller.user, caller.call, at, tag, data, digest, salt, body)


@cache
def _decoder(tag: str) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(catalog.events()[tag])


def event_of(tag: str, data: str, body: bytes | None) -> Any:
    whole = data if body is None else b'%s,"content":%s}' % (data[:-1].encode(), body)
    return _decoder(tag).decode(whole)


SELECT = """
    select e.id, e.at, e.stream, e.workspace, e.actor, e.cause, e.type, e.data, e.digest is not null,
        (select c.body from log.contents c where c.event = e.id)
    from log.events e
"""


def record_of(row: asyncpg.Record) -> Record[Any]:
    id_, at, stream, workspace, actor, cause, tag, data, had_content, body = row
    event = event_of(tag, data, body)
    return Record(id_, at, stream, workspace, actor, cause, event, had_content and body is None)


async def read(db: Db, clauses: str, *args: Any) -> list[Record[Any]]:
    """Records chosen by SQL clauses on `log.events e`."""
    return [record_of(row) for row in await db.fetch(SELECT + clauses, *args)]


async def read_stream(db: Db, stream: UUID, skip: int = 0) -> list[Record[Any]]:
    return await read(db, "where e.stream = $1 order by e.id offset $2", stream, skip)


async def follow(db: Db, after: int, limit: int = 1000, types: list[str] | None = None) -> list[Record[Any]]:
    """The sealed events after an id. No event with a lower id can appear later, so none is skipped."""
    clauses = """where e.id > $1 and e.id <= (select max(last_event) from log.seals)
        and ($3::text[] is null or e.type = any($3)) order by e.id limit $2"""
    return await read(db, clauses, after, limit, types)
