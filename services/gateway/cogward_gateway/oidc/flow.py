"""The two steps that a browser takes. Each ends in a redirect."""

import logging
import re
from collections.abc import Awaitable, Callable
from datetime import timedelta

import httpx
from litestar.datastructures import Cookie
from litestar.response import Redirect

from cogward_boundaries.redaction import redact
from cogward_gateway import sessions
from cogward_gateway.oidc import accounts
from cogward_gateway.oidc.provider import ATTEMPT_LIFE, Attempt, Provider, SignInError
from cogward_gateway.requests import ApiRequest
from cogward_node.node import Node
from cogward_settings.settings import Settings

log = logging.getLogger(__name__)

_COOKIE = "cogward_oidc"
_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]{0,1000}")


def _client(node: Node) -> httpx.AsyncClient:
    remote = (node.settings.oidc.issuer or "").startswith("https:")  # No proxy carries a plain request away.
    http = httpx.AsyncClient(timeout=10, trust_env=remote, headers={"Accept-Encoding": "identity"})
    node.exits.push_async_callback(http.aclose)
    return http


def _cookie(settings: Settings, value: str) -> Cookie:
    """Lax, because it must come back with the provider's redirect."""
    secure, life = settings.url.startswith("https:"), ATTEMPT_LIFE if value else 0
    return Cookie(_COOKIE, "/api/v1/oidc", value, max_age=life, secure=secure, httponly=True, samesite="lax")


async def start(request: ApiRequest, provider: Provider) -> Redirect:
    settings, wanted = request.node.settings, request.query_params.get("next", "/")
    attempt = Attempt.begin(
        settings.needed_secret("session_key"), wanted if _LOCAL_PATH.fullmatch(wanted) else "/"
    )
    return Redirect(await provider.authorization_url(attempt), cookies=[_cookie(settings, attempt.cookie)])


async def finish(request: ApiRequest, provider: Provider) -> Redirect:
    node, query = request.node, request.query_params
    attempt = Attempt(node.settings.needed_secret("session_key"), request.cookies.get(_COOKIE, ""))
    destination = attempt.destination(query.get("state", ""))
    if "code" not in query:
        raise SignInError("refused", f"the provider answered {query.get('error', '')[:100]!r}")
    user = await accounts.admit(node, await provider.claims(attempt, query["code"]))
    session = await sessions.start(node, user, "oidc", timedelta(seconds=node.settings.oidc.session))
    return Redirect(destination, cookies=[session, _cookie(node.settings, "")])


async def take(request: ApiRequest, step: Callable[[ApiRequest, Provider], Awaitable[Redirect]]) -> Redirect:
    try:
        return await step(request, Provider(request.node.settings, request.node.part(_client)))
    except SignInError as error:
        log.warning("an OIDC sign-in failed: %s", redact(str(error)))
        return Redirect(f"/sign-in?error={error.failure}")
