"""Recorded decisions, as calls that the evaluator can decide again."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

import msgspec

from cogward_node.node import Node
from cogward_policy.examples import stand_in
from cogward_policy.in_force import own_policy
from cogward_policy.rules.facts import NOWHERE
from cogward_policy.rules.policy import Policy
from cogward_proto import catalog
from cogward_proto.calls import Place
from cogward_proto.decisions import Action, Taint
from cogward_proto.errors import RefusedError
from cogward_proto.run_events import AuditText, CallDecided
from cogward_proto.tools import Effect, Json, Tool
from cogward_views.definitions import DefinitionsCache
from cogward_views.toolsets import untrimmed

_USUAL_PATHS = ("path", "paths", "source", "destination", "repo_path")
DECIDED = catalog.tag_of(CallDecided)


class Decided(msgspec.Struct, gc=False):
    """The part of a CallDecided that rules depend on. Skipping the rest halves the time to read one."""

    tool: str
    action: Action
    rule: str
    agent: str | None = None
    boundary: bool = False
    effects: frozenset[Effect] = frozenset()
    taint: Taint = "none"
    server: str | None = None
    original: str | None = None
    approval: str | None = None


decided_of = msgspec.json.Decoder(Decided).decode
_audit_text = msgspec.json.Decoder(AuditText).decode


def arguments_of(body: bytes) -> Json:
    return _audit_text(body).arguments or {}


def days_ago(days: float | None) -> datetime:
    return datetime.now(UTC) - timedelta(days=days or 36_500)


class Setting(NamedTuple):
    """What a workspace adds to a decision."""

    place: Place
    policy: Policy | None


class Surroundings:
    """Today's workspaces and tools, for the calls of one batch. Those that are gone get stand-ins."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._built_in = catalog.tools()
        self._granted: dict[tuple[UUID, str], Tool[Any]] = {}
        self.settings: dict[UUID, Setting] = {}

    async def load(self, workspaces: Iterable[UUID]) -> None:
        query = """select id, (select root from registry.workspaces w where w.id = x.id),
            exists (select from policy.versions where scope = x.id) from unnest($1::uuid[]) x(id)"""
        for id_, root, has_policy in await self._node.db.fetch(query, list(workspaces)):
            place = Place(workspace=id_, root=root, hidden=[]) if root else NOWHERE
            self.settings[id_] = Setting(place, await own_policy(self._node.db, id_) if has_policy else None)

    def known_tool(self, workspace: UUID, decided: Decided) -> Tool[Any] | None:
        built_in = None if decided.server else self._built_in.get(decided.tool)
        return built_in or self._granted.get((workspace, decided.tool))

    async def find_tool(self, workspace: UUID, decided: Decided) -> Tool[Any]:
        found = None
        with suppress(RefusedError):
            definitions = await self._node.part(DefinitionsCache).current(workspace)
            found = (await untrimmed(definitions, definitions.agent(UUID(decided.agent)))).get(decided.tool)
        if found is None or (found.server, found.original) != (decided.server, decided.original):
            found = stand_in(decided.tool, decided.server, decided.original, _USUAL_PATHS)
        self._granted[workspace, decided.tool] = found
        return found
