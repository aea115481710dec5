"""Refuses a foreign Host or Origin, since any web page can reach a local port, and sets safe headers."""

import asyncio
import ipaddress
import time
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import msgspec

from cogward_gateway.problems import MEDIA_TYPE, problem
from cogward_settings.settings import Settings
from cogward_telemetry import metrics

_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; style-src 'self' 'unsafe-inline'; "
    "font-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


async def _refuse(send: Any, status: int, detail: str) -> None:
    await send(
        {"type": "http.response.start", "status": status, "headers": [(b"content-type", MEDIA_TYPE.encode())]}
    )
    await send({"type": "http.response.body", "body": msgspec.json.encode(problem(status, detail))})


class SameOrigin:
    """ASGI middleware. An address is always a good Host: only a name can be rebound to this machine."""

    def __init__(self, app: Any, settings: Settings) -> None:
        self._app = app
        self._named = {name.lower() for name in settings.allowed_hosts}
        self._hosts = {"localhost", settings.address[0], urlsplit(settings.url).hostname, *self._named}
        self._public = urlsplit(settings.url).netloc
        self._refusal = lru_cache(256)(self._check)

    def _check(self, host: bytes, origin: bytes | None) -> str | None:
        try:
            here = urlsplit(f"//{host.decode().lower()}")
            there = urlsplit(origin.decode().lower()) if origin is not None else here
            if not self._hosts & {here.hostname, here.netloc} and not _is_address(here.hostname or ""):
                return "this Host is not known; add it to allowed_hosts in config.yaml"
        except ValueError:
            return "the Host or Origin header is malformed"
        if not there.netloc or there.netloc not in (here.netloc, self._public, *self._named):
            return "requests from other sites are refused; a proxy's name goes in allowed_hosts"
        return None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        if refusal := self._refusal(headers.get(b"host", b""), headers.get(b"origin")):
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": 4403})
                return
            await _refuse(send, 403, refusal)
            return

        began, answered = time.monotonic(), scope["type"] != "http"

        async def send_safely(message: Any) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                message["headers"] = [*message["headers"], *_HEADERS]
                if metrics.collecting:
                    route = getattr(scope.get("route_handler"), "handler_name", "none")
                    metrics.labelled(metrics.HTTP, route, message["status"]).observe(time.monotonic() - began)
            await send(message)

        try:
            await self._app(scope, receive, send_safely)
        except asyncio.CancelledError:
            if answered:
                raise
            await _refuse(
                send, 503, "the gateway stopped before this was answered; check the result, and try again"
            )
