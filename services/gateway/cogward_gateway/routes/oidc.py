"""Signing in with an OpenID Connect provider. These are for a browser to visit."""

from litestar import get
from litestar.params import FromQuery
from litestar.response import Redirect

from cogward_gateway.permissions import public
from cogward_gateway.requests import ApiRequest
from cogward_proto.errors import RefusedError


def _check_configured(request: ApiRequest) -> None:
    if not request.node.settings.oidc.issuer:
        raise RefusedError("conflict", "there is no OIDC provider; set oidc.issuer in config.yaml")


@get("/oidc/start", guards=[public], status_code=302)
async def start_oidc(request: ApiRequest, next: FromQuery[str] = "/") -> Redirect:  # noqa: A002, ARG001
    """`next` is the path on this site to come back to."""
    _check_configured(request)
    from cogward_gateway.oidc import flow  # noqa: PLC0415

    return await flow.take(request, flow.start)


@get("/oidc/callback", guards=[public], status_code=302)
async def finish_oidc(request: ApiRequest) -> Redirect:
    _check_configured(request)
    from cogward_gateway.oidc import flow  # noqa: PLC0415

    return await flow.take(request, flow.finish)
