"""Connections to model servers. Whether one is local is judged as its socket is opened.

So no name, however it resolves now or later, leads a local model's prompt elsewhere. Proxy
variables are never read, and redirects are never followed.
"""

from collections.abc import Callable

import aiohttp

from cogward_boundaries.addresses import is_local, sockets_to
from cogward_proto.models import Provider
from cogward_runner.models.failures import ModelError, quoted

_NOT_LOCAL = "not a loopback or private address"
NETWORK_FAULTS = (aiohttp.ClientError, OSError)


class RemoteModelError(ModelError):
    def __init__(self, what: str) -> None:
        how = "set allow_remote for its provider (for config.yaml's model, COGWARD_MODEL_ALLOW_REMOTE=true)"
        super().__init__("forbidden", f"{what} is remote, and prompts stay local until you {how}")


def unreachable(provider: Provider, error: Exception) -> ModelError:
    if _NOT_LOCAL in str(error):
        return RemoteModelError(provider.endpoint)
    reason = quoted(str(error).replace(" ssl:default", "")) or type(error).__name__
    message = f"no answer from {provider.endpoint} ({reason}); check that the model server is running"
    return ModelError("unavailable", message, passing=not isinstance(error, aiohttp.ClientSSLError))


class Connections:
    """Pools are kept apart, so that a connection to a remote host never serves a local-only provider."""

    def __init__(self, local: Callable[[str], bool] = is_local) -> None:
        self._local = local
        self._sessions: dict[tuple[bool, str | None], aiohttp.ClientSession] = {}

    def to(self, provider: Provider) -> aiohttp.ClientSession:
        remote, proxy = key = (provider.allow_remote, provider.proxy if provider.allow_remote else None)
        if key not in self._sessions:
            guard = None if remote else sockets_to(self._local, _NOT_LOCAL)
            self._sessions[key] = aiohttp.ClientSession(
                # Servers close idle connections after five seconds, and a request must not race that.
                connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4, socket_factory=guard),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(connect=10),
                auto_decompress=False,
                proxy=proxy,
            )
        return self._sessions[key]

    async def aclose(self) -> None:
        for session in self._sessions.values():
            await session.close()
