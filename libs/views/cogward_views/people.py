"""Users, teams, and who owns and shares each workspace."""

from uuid import UUID

from cogward_log.database import Db, many, one
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Page
from cogward_proto.people import Team, User
from cogward_proto.shares import AccessMap, Sharing
from cogward_views.paging import Filters, page_of_rows
from cogward_views.workspaces import as_id

_USERS = """select u.*, array(select t.name from gateway.memberships m join gateway.teams t on t.id = m.team
    where m.user_id = u.id order by t.name) as teams from gateway.users u"""
_TEAMS = """select t.*, case when $1 or exists (select from gateway.memberships where team = t.id and user_id = $2)
    then to_jsonb(array(select jsonb_build_object('id', u.id, 'name', u.name, 'role', u.role)
        from gateway.memberships m join gateway.users u on u.id = m.user_id where m.team = t.id order by u.name))
    end as members from gateway.teams t"""
_SHARING = """select w.id, w.name, w.owner_id, (select name from gateway.users where id = w.owner_id) as owner,
    to_jsonb(array(select jsonb_build_object('team_id', t.id, 'team', t.name, 'access', s.access)
        from registry.shares s join gateway.teams t on t.id = s.team where s.workspace = w.id order by t.name))
    as shares from registry.workspaces w"""


async def id_of(db: Db, noun: str, reference: str | UUID) -> UUID:
    """Of a `user` or a `team`, given its id or its name in any case."""
    key = as_id(str(reference)) or str(reference)
    where = "id = $1" if isinstance(key, UUID) else "lower(name) = lower($1)"
    if "\x00" not in str(key) and (
        id_ := await db.fetchval(f"select id from gateway.{noun}s where {where}", key)
    ):
        return UUID(int=id_.int)
    raise RefusedError(
        "not_found", f"there is no {noun} {str(reference)[:100]!r}; see `cogward {noun}s list`"
    )


async def check_name_free(db: Db, noun: str, name: str, id_: UUID) -> None:
    if as_id(name):
        raise RefusedError("invalid", f"a {noun}'s name must not look like an id")
    if await db.fetchval(
        f"select true from gateway.{noun}s where lower(name) = lower($1) and id <> $2", name, id_
    ):
        raise RefusedError("conflict", f"there is already a {noun} named {name!r}; choose another name")


async def user(db: Db, reference: str | UUID) -> User:
    if found := await one(db, User, f"{_USERS} where u.id = $1", await id_of(db, "user", reference)):
        return found
    raise RefusedError("not_found", "this user has been removed")


async def users(db: Db, cursor: str | None, limit: int) -> Page[User]:
    where = Filters(limit).add("u.name > {}", cursor)
    rows = await db.fetch(f"{_USERS} where {where} order by u.name limit $1", *where.args)
    return page_of_rows(User, rows, "name", limit)


async def team(db: Db, caller: Caller, reference: str | UUID) -> Team:
    id_ = await id_of(db, "team", reference)
    if found := await one(db, Team, f"{_TEAMS} where t.id = $3", caller.is_admin, caller.user, id_):
        return found
    raise RefusedError("not_found", "this team has been deleted")


async def teams(db: Db, caller: Caller, cursor: str | None, limit: int) -> Page[Team]:
    where = Filters(caller.is_admin, caller.user, limit).add("t.name > {}", cursor)
    rows = await db.fetch(f"{_TEAMS} where {where} order by t.name limit $3", *where.args)
    return page_of_rows(Team, rows, "name", limit)


async def sharing(db: Db, workspace: UUID) -> Sharing:
    if found := await one(db, Sharing, f"{_SHARING} where w.id = $1", workspace):
        return found
    raise RefusedError("not_found", "this workspace has been deleted")


async def access_map(db: Db) -> AccessMap:
    return AccessMap(
        users=await many(db, User, f"{_USERS} order by u.name"),
        teams=await many(db, Team, f"{_TEAMS} order by t.name", True, None),
        workspaces=await many(db, Sharing, f"{_SHARING} order by w.name"),
    )
