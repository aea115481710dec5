"""A workspace's definitions at one revision, read once and shared by every run in it.

Nothing here is ever invalidated. A commit that starts a call names the revision that was read, and
is refused if there is a newer one; so a part loaded late, from newer rows, does no harm either.
"""

from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, TypeVarTuple
from uuid import UUID

from cachetools import LRUCache

from cogward_bus.bus import Bus
from cogward_log.database import Db
from cogward_node.node import Node
from cogward_proto.agents import Agent
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError
from cogward_proto.workspaces import Access, Workspace
from cogward_settings.settings import Settings
from cogward_views import agents, workspaces

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
_UNKNOWN: Any = object()


@dataclass(eq=False)
class Definitions:
    db: Db
    bus: Bus
    settings: Settings
    revision: int
    workspace: Workspace
    place: Place
    agents: dict[UUID, Agent]  # The orchestrator comes first.
    _known: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def orchestrator(self) -> Agent:
        return next(iter(self.agents.values()))

    def agent(self, id_: UUID | None) -> Agent:
        if found := self.agents.get(id_) if id_ else None:
            return found
        raise RefusedError("not_found", "the agent has been deleted")

    async def read(self, query: Callable[[Db, UUID, *Ts], Awaitable[T]], *args: *Ts) -> T:
        """`query(db, workspace id, *args)`, once for this revision. It must read only what `change` writes."""
        if (found := self._known.get((query, args), _UNKNOWN)) is _UNKNOWN:
            found = self._known[query, args] = await query(self.db, self.workspace.id, *args)
        return found  # type: ignore[no-any-return]

    async def derive(self, function: Callable[["Definitions", *Ts], Awaitable[T]], *args: *Ts) -> T:
        """`function(self, *args)`, once for this revision."""
        if (found := self._known.get((function, args), _UNKNOWN)) is _UNKNOWN:
            found = self._known[function, args] = await function(self, *args)
        return found  # type: ignore[no-any-return]

    async def check_may_work(self, person: UUID) -> None:
        if await self.read(workspaces.access, person) < Access.WORK:
            raise RefusedError("forbidden", "the person who started this run may no longer work here")


class DefinitionsCache:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._known: LRUCache[int, Definitions] = LRUCache(512)

    async def current(self, workspace: UUID) -> Definitions:
        return await self.at(workspace, await self._node.db.fetchval("select log.revision($1)", workspace))

    async def orchestrator(self, workspace: UUID) -> UUID:
        """A workspace keeps its orchestrator for life, so definitions of any age will do."""
        return (self._known.get(workspace.int) or await self.current(workspace)).orchestrator.id

    async def at(self, workspace: UUID, revision: int) -> Definitions:
        """Definitions no older than a revision that the database has reported."""
        known = self._known.get(workspace.int)
        if known is None or known.revision < revision:
            db = self._node.db
            found = await workspaces.workspace(db, workspace)
            team = {agent.id: agent for agent in await agents.agents(db, workspace)}
            if not team:
                raise RefusedError("not_found", "this workspace has been deleted")
            known = Definitions(db, self._node.bus, self._node.settings, revision, found, found.place, team)
            self._known[workspace.int] = known
        return known
