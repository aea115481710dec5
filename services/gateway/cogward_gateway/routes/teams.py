"""Teams."""

from litestar import delete, get, patch, post, put
from litestar.params import FromPath, JSONBody

from cogward_gateway import teams
from cogward_gateway.permissions import admin_only, lead_or_admin, signed_in
from cogward_gateway.requests import ApiRequest, Cursor, Limit
from cogward_log.transactions import change
from cogward_proto.messages import Page, new_id
from cogward_proto.people import Team, TeamDeleted, TeamName
from cogward_views import people


@get("/teams", guards=[signed_in])
async def list_teams(request: ApiRequest, cursor: Cursor = None, limit: Limit = 100) -> Page[Team]:
    return await people.teams(request.db, request.caller, cursor, limit)


@post("/teams", guards=[admin_only])
async def create_team(request: ApiRequest, data: JSONBody[TeamName]) -> Team:
    async with change(request.db, request.caller) as tx:
        return await people.team(tx.db, tx.caller, await teams.save(tx, new_id(), data.name))


@get("/teams/{team:str}", guards=[signed_in])
async def get_team(request: ApiRequest, team: FromPath[str]) -> Team:
    return await people.team(request.db, request.caller, team)


@patch("/teams/{team:str}", guards=[admin_only])
async def rename_team(request: ApiRequest, team: FromPath[str], data: JSONBody[TeamName]) -> Team:
    async with change(request.db, request.caller) as tx:
        id_ = await teams.save(tx, await people.id_of(tx.db, "team", team), data.name)
        return await people.team(tx.db, tx.caller, id_)


@delete("/teams/{team:str}", guards=[admin_only])
async def delete_team(request: ApiRequest, team: FromPath[str]) -> None:
    """Its shares end with it."""
    async with change(request.db, request.caller) as tx:
        found = await people.team(tx.db, tx.caller, team)
        await tx.append(TeamDeleted(team=found.id, name=found.name))


async def _set_member(request: ApiRequest, team: str, user: str, *, belongs: bool) -> Team:
    async with change(request.db, request.caller) as tx:
        found, member = await people.team(tx.db, tx.caller, team), await people.user(tx.db, user)
        teams.check_may_manage(tx.caller, found, member)
        await teams.set_member(tx, found.id, member.id, belongs=belongs)
        return await people.team(tx.db, tx.caller, found.id)


@put("/teams/{team:str}/members/{user:str}", guards=[lead_or_admin])
async def add_member(request: ApiRequest, team: FromPath[str], user: FromPath[str]) -> Team:
    return await _set_member(request, team, user, belongs=True)


@delete("/teams/{team:str}/members/{user:str}", guards=[lead_or_admin])
async def remove_member(request: ApiRequest, team: FromPath[str], user: FromPath[str]) -> None:
    await _set_member(request, team, user, belongs=False)
