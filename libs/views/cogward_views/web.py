"""Whether the web is on, which agents may search it, and what they searched."""

from typing import Any
from uuid import UUID

import msgspec

from cogward_log.database import Db
from cogward_proto.agents import Agent
from cogward_proto.messages import Page, Text, digest_of
from cogward_proto.tools import Tool
from cogward_proto.web import WEB_SEARCH, WebGrant, WebSearch, WebStatus
from cogward_settings.settings import Settings
from cogward_views import models
from cogward_views.context import bound_fingerprint
from cogward_views.definitions import Definitions
from cogward_views.paging import Filters, number_in, page_of
from cogward_views.texts import text_in
from cogward_views.toolsets import tool_source

_NOT_CONFIGURED = "the web is off; the operator turns it on with `egress: true` in config.yaml"
_SWITCHED_OFF = (
    "an admin switched the web off; the operator lifts that with `cogward web resume` on the server"
)
IN_A_DAY = "at > now() - interval '24 hours'"
_GRANT = f"""
    select g.*, (select name from gateway.users where id = g.granted_by) as granter,
        (select count(*) from egress.searches where agent = $1 and {IN_A_DAY}) as searches
    from (select) one left join egress.grants g on g.agent = $1
"""
# A change voids a grant for good: putting the old role or binding back does not bring the grant back.
_CHANGED_SINCE = """
    select exists (select from log.events e where e.stream = $1 and e.id > $2 and case e.type
        when 'context.bound.v1' then coalesce(e.data->>'agent', $3) = $3
        when 'agent.saved.v1' then e.data->>'agent' = $3 and (e.data->>'model' <> $4
            or (select body from log.contents where event = e.id) is distinct from $5)
        end)
"""


async def status(db: Db, settings: Settings) -> WebStatus:
    query = "select at, (select name from gateway.users where id = actor) from egress.switched_off"
    at, by = await db.fetchrow(query) or (None, None)
    engines = list(dict.fromkeys(settings.search.engines)) if settings.egress else []
    on = f"the web is on, through {', then '.join(engines)}"
    return WebStatus(
        on=settings.egress and at is None,
        configured=settings.egress,
        engines=engines,
        switched_off_at=at,
        switched_off_by=by,
        summary=_NOT_CONFIGURED if not settings.egress else _SWITCHED_OFF if at else on,
    )


async def _fingerprint(db: Db, workspace: UUID, agent: Agent) -> str:
    model, bound = await models.model(db, agent.model), await bound_fingerprint(db, workspace, agent.id)
    covered = [agent.id, agent.role, model.name, model.provider, model.model, bound]
    return digest_of(covered)


async def grant(db: Db, workspace: UUID, agent: Agent) -> WebGrant:
    (row,), fingerprint = await db.fetch(_GRANT, agent.id), await _fingerprint(db, workspace, agent)
    role = msgspec.json.encode(Text(agent.role))
    holds = row["fingerprint"] == fingerprint and not await db.fetchval(
        _CHANGED_SINCE, workspace, row["event"], str(agent.id), agent.model, role
    )
    return WebGrant(
        agent=agent.name,
        agent_id=agent.id,
        state="granted" if holds else "void" if row["event"] else "none",
        fingerprint=fingerprint,
        granted_by=row["granter"],
        granted_at=row["granted_at"],
        searches=row["searches"],
    )


@tool_source
async def _granted(definitions: Definitions, agent: Agent) -> list[Tool[Any]]:
    db, settings = definitions.db, definitions.settings
    if not settings.egress or (await grant(db, definitions.workspace.id, agent)).state != "granted":
        return []
    return [WEB_SEARCH] if (await status(db, settings)).on else []


async def searches(db: Db, workspace: UUID | None, cursor: str | None, limit: int) -> Page[WebSearch]:
    """Newest first."""
    where = Filters(limit).add("workspace = {}", workspace).add("event < {}", number_in(cursor))
    rows = await db.fetch(
        f"""select event, call as call_id, run as run_id, workspace as workspace_id, agent_name as agent, at,
            method, engine, results, attempts, (select body from log.contents c where c.event = s.event),
            (select name from gateway.users where id = s.approved_by) as approved_by
        from egress.searches s where {where} order by event desc limit $1""",
        *where.args,
    )
    found = [msgspec.convert(dict(row) | {"query": text_in(row["body"])}, WebSearch) for row in rows]
    return page_of(found, rows, "event", limit)
