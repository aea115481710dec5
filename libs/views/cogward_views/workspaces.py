"""Workspaces, as far as a person may reach them."""

from uuid import UUID

import msgspec

from cogward_log.database import Db, one
from cogward_proto.callers import Role
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Page
from cogward_proto.workspaces import Access, Workspace
from cogward_views.paging import Filters, page_of


def as_id(reference: str) -> UUID | None:
    try:
        return UUID(reference) if len(reference) == 36 else None
    except ValueError:
        return None


async def workspace(db: Db, id_: UUID, reader: UUID | None = None) -> Workspace:
    query = "select *, registry.access($2, id) as access from registry.workspaces where id = $1"
    if found := await one(db, Workspace, query, id_, reader):
        return found
    raise RefusedError("not_found", "this workspace has been deleted")


async def workspaces(db: Db, reader: UUID, cursor: str | None, limit: int) -> Page[Workspace]:
    where = Filters(reader, limit).add("w.name > {}", cursor)
    rows = await db.fetch(
        f"""select w.*, r.access from registry.reach($1) r join registry.workspaces w on w.id = r.workspace
        where {where} order by w.name limit $2""",
        *where.args,
    )
    return page_of([msgspec.convert(dict(row), Workspace) for row in rows], rows, "name", limit)


async def access(db: Db, workspace_id: UUID, person: UUID) -> Access:
    return Access(await db.fetchval("select registry.access($1, $2)", person, workspace_id))


async def role(db: Db, _: UUID, person: UUID) -> Role:
    return await db.fetchval("select role from gateway.users where id = $1", person) or "member"
