"""Sharing."""

from litestar import delete, get, put
from litestar.params import FromPath, JSONBody

from cogward_gateway.permissions import admin_only, may_own, may_view
from cogward_gateway.requests import ApiRequest
from cogward_proto.shares import (
    SET_SHARE,
    TRANSFER,
    AccessMap,
    NewOwner,
    SetShare,
    ShareLevel,
    Sharing,
    Transfer,
)
from cogward_views import people


@get("/workspaces/{workspace:str}/shares", guards=[may_view])
async def get_sharing(request: ApiRequest) -> Sharing:
    return await people.sharing(request.db, request.caller.here)


@put("/workspaces/{workspace:str}/shares/{team:str}", guards=[may_own])
async def share_workspace(request: ApiRequest, team: FromPath[str], data: JSONBody[ShareLevel]) -> Sharing:
    await request.ask(SET_SHARE, SetShare(await people.id_of(request.db, "team", team), data.access))
    return await people.sharing(request.db, request.caller.here)


@delete("/workspaces/{workspace:str}/shares/{team:str}", guards=[may_own])
async def unshare_workspace(request: ApiRequest, team: FromPath[str]) -> None:
    await request.ask(SET_SHARE, SetShare(await people.id_of(request.db, "team", team), None))


@put("/workspaces/{workspace:str}/owner", guards=[may_own])
async def transfer_workspace(request: ApiRequest, data: JSONBody[NewOwner]) -> Sharing:
    await request.ask(TRANSFER, Transfer(await people.id_of(request.db, "user", data.user)))
    return await people.sharing(request.db, request.caller.here)


@get("/access-map", guards=[admin_only])
async def get_access_map(request: ApiRequest) -> AccessMap:
    """Every user, team and workspace, with who owns, shares and belongs."""
    return await people.access_map(request.db)
