"""Signing in and out."""

from datetime import timedelta

import msgspec
from litestar import Response, delete, get, post, put
from litestar.params import FromQuery, JSONBody

from cogward_gateway import passwords, sessions
from cogward_gateway.credentials import presented
from cogward_gateway.permissions import in_person, public, within_reach
from cogward_gateway.requests import ApiRequest
from cogward_log.transactions import change, transaction
from cogward_proto.credentials import NewPassword, SignedOut, SignIn, SignInLink, SignInMethods
from cogward_proto.errors import RefusedError
from cogward_proto.limits import SMALL_BODY
from cogward_proto.people import Me
from cogward_views import people

# A fresh link stands in for a forgotten password.
_NEEDS_CURRENT = """select exists (select from gateway_private.passwords where user_id = $1) and not exists (
    select from gateway_private.credentials
    where hash = $2 and (kind = 'admin-token' or kind = 'link' and created_at > now() - interval '1 hour'))"""


@get("/me", guards=[within_reach])
async def get_me(request: ApiRequest) -> Me:
    user = await people.user(request.db, request.caller.person)
    query = "select exists (select from gateway_private.passwords where user_id = $1)"
    has_password = await request.db.fetchval(query, user.id)
    return Me(**msgspec.structs.asdict(user), method=request.caller.method, has_password=has_password)


@put("/me/password", guards=[in_person], status_code=204)
async def change_password(request: ApiRequest, data: JSONBody[NewPassword]) -> None:
    """`current` is needed unless this session began with a link in the last hour. Other sessions end."""
    user = await people.user(request.db, request.caller.person)
    needed = await request.db.fetchval(_NEEDS_CURRENT, user.id, presented(request))
    if needed and not (data.current and await passwords.verify(request, user.name, data.current)):
        raise RefusedError("invalid", "`current` must be your present password")
    await passwords.replace(request, user, data.password)


@get("/sign-in-methods", guards=[public])
async def get_sign_in_methods(request: ApiRequest) -> SignInMethods:
    oidc = request.node.settings.oidc
    password = await request.db.fetchval("select exists (select from gateway_private.passwords)")
    return SignInMethods(password=password, oidc=oidc.name if oidc.issuer else None)


@post("/sign-in-links", guards=[in_person])
async def create_sign_in_link(request: ApiRequest) -> SignInLink:
    """For the admin token. A session cannot make one: it would outlive itself, and skip its password."""
    if request.caller.method != "admin-token":
        raise RefusedError("invalid", "you are signed in already; an admin can make a link for any user")
    async with transaction(request.db, request.caller) as tx:
        return await sessions.issue_link(tx, request.node.settings, request.caller.person)


@post("/session", guards=[public], status_code=204, request_max_body_size=SMALL_BODY)
async def sign_in(request: ApiRequest, data: JSONBody[SignIn]) -> Response[None]:
    if data.code is not None:
        cookies = [await sessions.start(request.node, await sessions.redeem(request.node, data.code), "link")]
    elif data.name is None or data.password is None:
        raise RefusedError("invalid", "give a `name` and a `password`, or the `code` of a link")
    elif user := await passwords.verify(request, data.name.strip(), data.password):
        cookies = [
            await sessions.start(request.node, user, "password"),
            await passwords.mark_browser(request.node, user),
        ]
    else:
        raise RefusedError("unauthenticated", "the name or the password is wrong")
    return Response(None, cookies=cookies)


@delete("/session", guards=[in_person])
async def sign_out(request: ApiRequest, everywhere: FromQuery[bool] = False) -> Response[None]:
    user = request.caller.person
    async with change(request.db, request.caller, user) as tx:
        query = "delete from gateway_private.credentials where hash = $1 and kind <> 'admin-token'"
        await (sessions.end_all(tx, user) if everywhere else tx.db.execute(query, presented(request)))
        await tx.append(SignedOut(user=user, everywhere=everywhere))
    return Response(None, cookies=[sessions.cookie(request.node.settings, "", timedelta())])
