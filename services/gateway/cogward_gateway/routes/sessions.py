"""Signing in with a one-time link."""

from datetime import UTC, datetime, timedelta

from litestar import Response, get, post
from litestar.datastructures import Cookie
from litestar.params import JSONBody

from cogward_gateway import tokens
from cogward_gateway.permissions import public, signed_in
from cogward_gateway.requests import ApiRequest
from cogward_log.database import one
from cogward_proto.errors import RefusedError
from cogward_proto.people import SignIn, SignInLink, User


@get("/me", guards=[signed_in])
async def get_me(request: ApiRequest) -> User:
    user = await one(request.db, User, "select * from gateway.users where id = $1", request.caller.user)
    assert user
    return user


@post("/sign-in-links", guards=[signed_in])
async def create_sign_in_link(request: ApiRequest) -> SignInLink:
    expires_at = datetime.now(UTC) + timedelta(hours=1)
    code = await tokens.issue(request.db, request.caller.person, "link", expires_at)
    return SignInLink(f"{request.node.settings.url}/sign-in#{code}", expires_at)


@post("/session", guards=[public], status_code=204)
async def sign_in(request: ApiRequest, data: JSONBody[SignIn]) -> Response[None]:
    if (user := await tokens.redeem(request.db, data.code)) is None:
        raise RefusedError(
            "unauthenticated", "this link is used or has expired; get another with `cogward link`"
        )
    life = timedelta(days=14)
    token = await tokens.issue(request.db, user, "session", datetime.now(UTC) + life)
    secure = request.node.settings.url.startswith("https:")
    cookie = Cookie(
        tokens.SESSION_COOKIE,
        value=token,
        max_age=int(life.total_seconds()),
        httponly=True,
        secure=secure,
        samesite="strict",
    )
    return Response(None, cookies=[cookie])
