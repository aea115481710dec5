"""Memory branches, bindings, and which documents an agent reads."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, get_args
from uuid import UUID

from cogward_log.database import Db, many
from cogward_proto.agents import Agent
from cogward_proto.context import (
    LIBRARY,
    MAX_READ,
    MAX_READ_SIZE,
    Branches,
    ContextBinding,
    Document,
    Recalled,
    Source,
    Stock,
)
from cogward_proto.errors import RefusedError
from cogward_proto.messages import digest_of
from cogward_views import agents
from cogward_views.texts import text_in

_HOME = re.compile(r"workspaces/[^/]*-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:/|$)")
_IN_PLACES = """from context.documents d where d.path in (select i.path from unnest($1::text[]) place,
    lateral (select path from context.documents where context.within(path, place) offset 0) i)"""


class Origin(NamedTuple):
    """Why an agent reads what is at a path."""

    source: Source
    binding: ContextBinding | None = None


def home_of(path: str) -> UUID | None:
    """The workspace in whose folder a path lies."""
    return UUID(found[1]) if (found := _HOME.match(path)) else None


def places_of(path: str) -> Iterator[str]:
    """A path, and then each folder above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def in_library(path: str) -> bool:
    return path.partition("/")[0] == LIBRARY


async def folder(db: Db, workspace: UUID) -> str:
    """It carries the name that the workspace was made with."""
    query = """select data->>'name' from log.events
        where stream = $1 and type = 'workspace.saved.v1' order by id limit 1"""
    return f"workspaces/{await db.fetchval(query, workspace)}-{workspace}"


def branch_of(workspace_folder: str, agent: Agent) -> str:
    return f"{workspace_folder}/agents/{agent.slug}-{agent.id}"


async def branches(db: Db, workspace: UUID) -> Branches:
    top, team = await folder(db, workspace), await agents.agents(db, workspace)
    return Branches(top, f"{top}/shared", {agent.name: branch_of(top, agent) for agent in team})


async def bindings(db: Db, workspace: UUID, agent: UUID | None = None) -> list[ContextBinding]:
    """All of a workspace's, or those that reach one agent."""
    query = """select b.path, a.name as agent from context.bindings b left join registry.agents a on a.id = b.agent
        where b.workspace = $1 and (b.agent is null or a.id = coalesce($2, a.id)) order by 1, 2 nulls first"""
    return await many(db, ContextBinding, query, workspace, agent)


async def origins(db: Db, workspace: UUID, agent: Agent) -> dict[str, Origin]:
    """Every place that an agent reads."""
    top = await folder(db, workspace)
    bound = {
        binding.path: Origin("instruction" if in_library(binding.path) else "bound_document", binding)
        for binding in await bindings(db, workspace, agent.id)
    }
    return bound | {f"{top}/shared": Origin("shared_memory"), branch_of(top, agent): Origin("own_memory")}


async def stocks(db: Db, workspace: UUID, agent: Agent) -> set[Stock]:
    """Those that are not empty, but for the agent's own memory: a note must not change its run's tools."""
    top = await folder(db, workspace)
    query = """select exists (select from context.documents where context.within(path, $1)) as library,
        exists (select from context.documents
            where context.within(path, $2) and not context.within(path, $3)) as documents,
        exists (select from context.bindings where workspace = $4) as bindings"""
    (row,) = await db.fetch(query, LIBRARY, top, branch_of(top, agent), workspace)
    return {stock for stock in get_args(Stock) if row.get(stock)}


def check_readable(count: int, size: int) -> None:
    if count > MAX_READ or size > MAX_READ_SIZE:
        most = f"{MAX_READ:,} documents or {MAX_READ_SIZE:,} bytes"
        raise RefusedError(
            "too_large", f"an agent reads at most {most}; unbind or delete some of its documents"
        )


async def stored(db: Db, places: Iterable[str]) -> list[Document]:
    """The current documents in some places, where Postgres is the store."""
    among = f"""from (select d.* {_IN_PLACES}) d,
        lateral (select body from log.contents where event = d.event offset 0) c"""
    (totals,) = await db.fetch(
        f"select count(*), coalesce(sum(length(body)), 0) {among}", places := list(places)
    )
    check_readable(*totals)
    rows = await db.fetch(f"select path, version, body {among} order by path", places) if totals[0] else []
    return [document_of(*row) for row in rows]


def document_of(path: str, version: int, body: bytes) -> Document:
    return Document(path, version, text_in(body))


def recalled(places: dict[str, Origin], documents: Iterable[Document]) -> list[Recalled]:
    """In the prompt's order: what changes most often comes last."""
    found = []
    for document in documents:
        origin = next(places[place] for place in places_of(document.path) if place in places)
        found.append(Recalled(origin.source, document, origin.binding))
    return sorted(found, key=lambda item: (get_args(Source).index(item.source), item.document.path))


async def bound_fingerprint(db: Db, workspace: UUID, agent: UUID) -> str:
    """Changes when the documents and instructions bound to an agent do, or their contents."""
    places = [binding.path for binding in await bindings(db, workspace, agent)]
    rows = await db.fetch(f"select path, event {_IN_PLACES} order by path", places)
    return digest_of([tuple(row) for row in rows])
