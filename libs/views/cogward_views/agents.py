"""A workspace's agents and wires."""

from collections.abc import Iterable
from uuid import UUID

from cogward_log.database import Db, many
from cogward_proto.agents import Agent, Wire
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError, did_you_mean
from cogward_views.workspaces import as_id


async def agents(db: Db, workspace: UUID) -> list[Agent]:
    """The orchestrator comes first."""
    query = "select * from registry.agents where workspace = $1 order by orchestrator desc, name"
    return await many(db, Agent, query, workspace)


def pick(among: Iterable[Agent], reference: str) -> Agent:
    by_name = {agent.name: agent for agent in among}
    found = by_name.get(reference) or next((a for a in by_name.values() if str(a.id) == reference), None)
    if found is None:
        raise RefusedError("not_found", f"there is no agent {reference!r}{did_you_mean(reference, by_name)}")
    return found


async def agent(db: Db, workspace: UUID, reference: str) -> Agent:
    """By name or id."""
    id_, found = as_id(reference), []
    if reference.isprintable():
        query = f"select * from registry.agents where workspace = $1 and {'id' if id_ else 'name'} = $2"
        found = await many(db, Agent, query, workspace, id_ or reference)
    return pick(found or await agents(db, workspace), reference)  # The whole team gives the hint.


async def calling(db: Db, caller: Caller) -> Agent:
    return await agent(db, caller.here, str(caller.agent))


async def are_wired(db: Db, workspace: UUID, chain: tuple[UUID, ...]) -> bool:
    """Whether a wire leads from each agent to the next."""
    query = """select count(*) from registry.wires
        where workspace = $1 and (source, target) in (select * from unnest($2::uuid[], $3::uuid[]))"""
    return bool(await db.fetchval(query, workspace, chain[:-1], chain[1:]) == len(chain) - 1)


async def wires(db: Db, workspace: UUID) -> list[Wire]:
    return await many(
        db,
        Wire,
        """select s.name as source, t.name as target from registry.wires w
        join registry.agents s on s.id = w.source join registry.agents t on t.id = w.target
        where w.workspace = $1 order by 1, 2""",
        workspace,
    )
