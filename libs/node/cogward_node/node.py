"""One running service."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar

from cogward_bus.bus import Bus
from cogward_log.database import Pool
from cogward_proto.subjects import Service
from cogward_settings.settings import Settings

T = TypeVar("T")
log = logging.getLogger(__name__)


@dataclass(eq=False)
class Node:
    name: Service
    settings: Settings
    bus: Bus
    pool: "Pool | None"
    exits: AsyncExitStack = field(default_factory=AsyncExitStack)  # Unwound as the service stops.
    tasks: set[asyncio.Task[Any]] = field(default_factory=set)
    stopping: asyncio.Event = field(default_factory=asyncio.Event)  # For work that is not worth a drain.
    _parts: dict[object, Any] = field(default_factory=dict)

    @property
    def db(self) -> Pool:
        if self.pool is None:
            raise RuntimeError(f"the {self.name} service has no database login")
        return self.pool

    def part(self, make: Callable[["Node"], T]) -> T:
        """The service's one instance of something with state, made on first use."""
        if make not in self._parts:
            self._parts[make] = make(self)
        return self._parts[make]  # type: ignore[no-any-return]

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A task whose failure is logged, and which ends with the service."""
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("a task of %s failed", self.name, exc_info=error)
