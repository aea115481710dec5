"""Workspaces, as far as a person may reach them."""

from uuid import UUID

from cogward_log.database import Db, one
from cogward_proto.callers import Role
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Page
from cogward_proto.workspaces import Access, Workspace
from cogward_views.paging import Filters, page_of_rows


def as_id(reference: str) -> UUID | None:
    try:
        return UUID(reference) if len(reference) == 36 else None
    except ValueError:
        return None


def first_in_reach(table: str, where: object, order: str) -> str:
    """SQL for the first $2 rows of `table r` that lie in the workspaces which the reader $1 may view.

    Someone who reaches few would walk past everyone else's rows, so each workspace gives its own first.
    """
    everywhere = "(select reaches_all and workspaces is null from gateway.readers where id = $1)"
    first = f"select r.* from {table} r where {where} and {{}} order by {order} limit $2"
    in_any = first.replace(
        "{}", f"{everywhere} and (select true from registry.workspaces w where w.id = r.workspace)"
    )
    in_one = first.replace("{}", "r.workspace = reached.workspace")
    return f"""select r.* from (({in_any}) union all
        select r.* from registry.reach($1) reached, lateral ({in_one}) r where not {everywhere}
    ) r order by {order} limit $2"""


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
    return page_of_rows(Workspace, rows, "name", limit)


async def access(db: Db, workspace_id: UUID, person: UUID) -> Access:
    return Access(await db.fetchval("select registry.access($1, $2)", person, workspace_id))


async def role(db: Db, _: UUID, person: UUID) -> Role:
    return await db.fetchval("select role from gateway.users where id = $1", person) or "member"
