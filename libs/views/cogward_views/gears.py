"""The gear catalog, and the tools that its grants give."""

from typing import Any
from uuid import UUID

import msgspec

from cogward_log import records
from cogward_log.database import Db, many, one
from cogward_proto import gears as proto
from cogward_proto.agents import Agent
from cogward_proto.errors import RefusedError, did_you_mean
from cogward_proto.gears import INPUT_FILES, Gear, GearCode, GearRun, GearStatus, GearVersion, GrantedGear
from cogward_proto.messages import Page
from cogward_proto.tools import Effect, Json, Tool
from cogward_views.definitions import Definitions
from cogward_views.paging import Filters, number_in, page_of, page_of_rows
from cogward_views.toolsets import tool_source

_FILES = {
    "type": "array",
    "items": {"type": "string"},
    "maxItems": proto.MAX_GEAR_INPUTS,
    "description": "Workspace files that it may read",
}
_MENTIONS = "strpos(lower(concat_ws(' ', name, description, array_to_string(tags, ' '))), lower({})) > 0"


async def find(db: Db, name: str) -> Gear | None:
    """Case is ignored, so that no two gears can pass for one another."""
    query = "select * from registry.gear_catalog where lower(name) = lower($1)"
    return None if "\x00" in name else await one(db, Gear, query, name)


async def gear(db: Db, name: str) -> Gear:
    if found := await find(db, name):
        return found
    known = [row[0] for row in await db.fetch("select name from registry.gears limit 2000")]
    raise RefusedError("not_found", f"there is no gear {name[:100]!r}{did_you_mean(name, known)}")


async def gears(
    db: Db, *, limit: int, cursor: str | None = None, status: GearStatus | None = None,
    tag: str | None = None, text: str | None = None,
) -> Page[Gear]:  # fmt: skip
    """`pending` also finds a gear in service whose next version waits."""
    where = Filters(limit).add("name > {}", cursor).add("{} = any(tags)", tag).add(_MENTIONS, text)
    where.add(
        "(status = {} or {} = 'pending' and pending_version is not null and status = 'approved')", status
    )
    query = f"select * from registry.gear_catalog where {where} order by name limit $1"
    rows = await db.fetch(query, *where.args)
    return page_of_rows(Gear, rows, "name", limit)


async def versions(db: Db, name: str) -> list[GearVersion]:
    """The latest comes first."""
    query = """select v.version, digest, v.user_id, v.agent_id, v.created_at, approved_by, approved_at, case
            when v.version = g.approved_version then 'in_service' when approved_at is not null then 'approved_before'
            when v.version = g.version then 'pending' else 'superseded' end as state
        from registry.gear_versions v join registry.gears g on g.name = v.gear
        where v.gear = $1 order by v.version desc"""
    return await many(db, GearVersion, query, name)


async def version(db: Db, name: str, number: int) -> GearVersion:
    if found := next((each for each in await versions(db, name) if each.version == number), None):
        return found
    raise RefusedError("not_found", f"the gear {name} has no version {number}")


async def code(db: Db, name: str, digest: str) -> GearCode:
    event = "select max(event) from registry.gear_versions where gear = $1 and digest = $2"
    found = await records.read(db, f"where e.id = ({event})", name, digest)
    if not found or found[0].event.content is None:
        raise RefusedError("not_found", f"that version of the gear {name} has been deleted")
    return found[0].event.content  # type: ignore[no-any-return]


async def grants(db: Db, workspace: UUID) -> list[GrantedGear]:
    query = """select g.gear, a.name as agent, c.status from registry.gear_grants g
        join registry.gear_catalog c on c.name = g.gear left join registry.agents a on a.id = g.agent
        where g.workspace = $1 order by 1, 2 nulls first"""
    return await many(db, GrantedGear, query, workspace)


async def runs(db: Db, name: str, reader: UUID, cursor: str | None, limit: int) -> Page[GearRun]:
    """The latest first, from the workspaces that the reader can reach."""
    where = Filters(name, reader, limit).add("r.event < {}", number_in(cursor))
    rows = await db.fetch(
        f"""select r.*, (select max(version) from registry.gear_versions v
            where v.gear = $1 and v.digest = r.digest and v.event < r.event) as version
        from registry.gear_runs r where r.gear = $1 and {where}
            and r.workspace_id in (select workspace from registry.reach($2))
        order by r.event desc limit $3""",
        *where.args,
    )
    clauses = "where e.stream = any($1) and e.type = 'call.finished.v1' and e.data::text like any($2)"
    found = await records.read(db, clauses, [r["run_id"] for r in rows], [f"%{r['call_id']}%" for r in rows])
    results = {
        event.call: (event.content.details if event.content else {}) | {"outcome": event.outcome}
        for event in (record.event for record in found)
    }
    items = [msgspec.convert(results.get(row["call_id"], {}) | dict(row), GearRun) for row in rows]
    return page_of(items, rows, "event", limit)


def _reads(arguments: Json) -> frozenset[Effect]:
    return frozenset({Effect.READS} if arguments.get(INPUT_FILES) else ())


async def _in_service(db: Db, workspace: UUID) -> list[tuple[UUID | None, Tool[Any]]]:
    rows = await db.fetch(
        """select r.agent, g.name, g.timeout, v.digest, v.description, v.schema from registry.gear_grants r
        join registry.gears g on g.name = r.gear and not g.disabled
        join registry.gear_versions v on (v.gear, v.version) = (g.name, g.approved_version)
        where r.workspace = $1""",
        workspace,
    )
    return [(row["agent"], _tool(*tuple(row)[1:])) for row in rows]


def _tool(name: str, timeout: float, digest: str, description: str, schema: str) -> Tool[Any]:
    own = msgspec.json.decode(schema)
    properties = own.get("properties", {})
    return Tool(
        name=f"gear_{name}",
        description=description,
        owner="executor",
        effects=frozenset({Effect.RUNS_GEAR}),
        more_effects=_reads,
        arguments=dict,
        json_schema=own | {"properties": properties | {INPUT_FILES: properties.get(INPUT_FILES, _FILES)}},
        audience="granted",
        paths=(INPUT_FILES,),
        timeout=timeout,
        family=proto.FAMILY,
        target={"gear": name, "digest": digest},
    )


async def tool_of(db: Db, gear: Gear, number: int) -> Tool[Any]:
    """What an agent would be given if that version were in service."""
    query = "select digest, description, schema from registry.gear_versions where gear = $1 and version = $2"
    if row := await db.fetchrow(query, gear.name, number):
        return _tool(gear.name, gear.timeout, *row)
    raise RefusedError("not_found", f"the gear {gear.name} has no version {number}")


async def _forgers(db: Db, workspace: UUID) -> set[UUID]:
    query = "select distinct agent_id from registry.gears where workspace_id = $1"
    return {row[0] for row in await db.fetch(query, workspace)}


@tool_source
async def _granting(definitions: Definitions, agent: Agent) -> list[Tool[Any]]:
    may = agent.orchestrator or agent.id in await definitions.read(_forgers)
    return [proto.GRANT_GEAR_TOOL] if may else []


@tool_source
async def _granted(definitions: Definitions, agent: Agent) -> list[Tool[Any]]:
    return [tool for holder, tool in await definitions.read(_in_service) if holder in (None, agent.id)]
