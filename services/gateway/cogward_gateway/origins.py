"""Refuses a foreign Host or Origin, since any web page can reach a local port."""

import ipaddress
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from cogward_gateway.safe_answers import answer_safely, refuse
from cogward_settings.settings import Settings


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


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
            await refuse(send, 403, refusal)
            return

        await answer_safely(self._app, scope, receive, send)
