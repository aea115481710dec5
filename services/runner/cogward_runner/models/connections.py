"""Connections to model servers. Whether one is local is judged as its socket is opened.

So no name, however it resolves now or later, leads a local model's prompt elsewhere. Proxy
variables are never read, and redirects are never followed.
"""

import ssl
from collections.abc import Callable, Mapping

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from cogward_boundaries.addresses import is_local, sockets_to
from cogward_proto.models import Provider
from cogward_runner.models.failures import ModelError, quoted

_NOT_LOCAL = "not a loopback or private address"
_EXTENSIONS = {"timeout": {"connect": 10}}
NETWORK_FAULTS = (httpx.HTTPError, aiohttp.ClientError, OSError)


class RemoteModelError(ModelError):
    def __init__(self, what: str) -> None:
        how = "set allow_remote for its provider (for config.yaml's model, COGWARD_MODEL_ALLOW_REMOTE=true)"
        super().__init__("forbidden", f"{what} is remote, and prompts stay local until you {how}")


def unreachable(provider: Provider, error: Exception) -> ModelError:
    if _NOT_LOCAL in str(error):
        return RemoteModelError(provider.endpoint)
    reason = quoted(str(error).replace(" ssl:default", "")) or type(error).__name__
    message = f"no answer from {provider.endpoint} ({reason}); check that the model server is running"
    return ModelError("unavailable", message, passing=not isinstance(error.__cause__, aiohttp.ClientSSLError))


class Prepared(httpx.Request):
    """Only what the transport reads. httpx's own constructor parses the URL and headers every time."""

    def __init__(self, url: str, headers: Mapping[str, str], content: bytes = b"") -> None:
        self.method = "POST" if content else "GET"
        self.url = url  # type: ignore[assignment]
        self.headers = headers  # type: ignore[assignment]
        self.extensions = _EXTENSIONS
        self._content = content


class Connections:
    """Pools are kept apart, so that a connection to a remote host never serves a local-only provider."""

    def __init__(self, local: Callable[[str], bool] = is_local) -> None:
        self._local = local
        self._transports: dict[tuple[bool, str | None], AiohttpTransport] = {}

    def to(self, provider: Provider) -> AiohttpTransport:
        remote, proxy = key = (provider.allow_remote, provider.proxy if provider.allow_remote else None)
        if key not in self._transports:
            guard = None if remote else sockets_to(self._local, _NOT_LOCAL)
            # Servers close idle connections after five seconds, and a request must not race that.
            connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=4, socket_factory=guard)
            session = aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())
            # The session verifies with the system's roots. A blank context spares loading a second set.
            self._transports[key] = AiohttpTransport(
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                client=session,
                proxy=httpx.Proxy(proxy) if proxy else None,
            )
        return self._transports[key]

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()
