"""How events become read models. The same function runs when one is appended and in a rebuild."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from cogward_log.database import Db
from cogward_log.records import Record
from cogward_proto.messages import Event

E = TypeVar("E", bound=Event)
Projection = Callable[[Db, Record[E]], Awaitable[None]]

_PROJECTIONS: dict[type[Event], Projection[Any]] = {}


def projects(kind: type[E]) -> Callable[[Projection[E]], Projection[E]]:
    """Declare an event's one projection, in the service that appends it.

    It writes only that service's read models, from the record alone: no clock, no other effect.
    """

    def declare(projection: Projection[E]) -> Projection[E]:
        if _PROJECTIONS.setdefault(kind, projection) is not projection:
            raise TypeError(f"{kind.__name__} already has a projection")
        return projection

    return declare


async def project(db: Db, record: Record[Event]) -> None:
    if projection := _PROJECTIONS.get(type(record.event)):
        await projection(db, record)
