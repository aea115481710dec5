"""API tokens."""

from uuid import UUID

from litestar import delete, get, post
from litestar.params import FromPath, FromQuery, JSONBody

from cogward_gateway import tokens
from cogward_gateway.permissions import admin_only, check_in_person, signed_in
from cogward_gateway.requests import ApiRequest, Limit
from cogward_log.transactions import change
from cogward_proto.credentials import ApiToken, CreateToken, IssuedToken
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Page
from cogward_views import people


@get("/tokens", guards=[signed_in])
async def list_tokens(
    request: ApiRequest,
    everyone: FromQuery[bool] = False,
    cursor: FromQuery[UUID | None] = None,
    limit: Limit = 100,
) -> Page[ApiToken]:
    if everyone and not request.caller.is_admin:
        raise RefusedError("forbidden", "only an admin can list everyone's tokens")
    return await tokens.tokens(request.db, None if everyone else request.caller.person, cursor, limit)


@post("/tokens", guards=[signed_in])
async def create_token(request: ApiRequest, data: JSONBody[CreateToken]) -> IssuedToken:
    async with change(request.db, request.caller, request.caller.person) as tx:
        return await tokens.create(tx, request.caller.person, data)


@post("/users/{user:str}/tokens", guards=[admin_only])
async def create_user_token(
    request: ApiRequest, user: FromPath[str], data: JSONBody[CreateToken]
) -> IssuedToken:
    """For an account that stands for a program, and never signs in."""
    check_in_person(request.caller)
    id_ = await people.id_of(request.db, "user", user)
    async with change(request.db, request.caller, id_) as tx:
        return await tokens.create(tx, id_, data)


@delete("/tokens/{token:uuid}", guards=[signed_in])
async def revoke_token(request: ApiRequest, token: FromPath[UUID]) -> None:
    """Its streams, terminals and runs end, and so do the tokens that it made."""
    await tokens.revoke(request.node, request.caller, token)
