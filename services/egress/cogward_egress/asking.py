"""One request to one engine. It follows no redirect and uses no proxy."""

import json

import aiohttp

from cogward_boundaries.addresses import is_public, sockets_to
from cogward_egress.engines import Engine, Hit
from cogward_proto.web import MAX_ENGINE_REPLY

_PRIVATE = "its address is private"
_HEADERS = {"Accept": "application/json", "User-Agent": "Cogward"}
_HINTS = {401: "; check its key", 403: "; check its key or, for SearXNG, that the json format is enabled"}


class EngineError(Exception):
    """Its message quotes neither the query nor the reply."""


async def _body(engine: Engine, query: str, seconds: float) -> bytearray:
    connector = aiohttp.TCPConnector(socket_factory=None if engine.named else sockets_to(is_public, _PRIVATE))
    async with (
        aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(seconds)) as session,
        session.get(
            engine.address(query), headers=_HEADERS | engine.headers, allow_redirects=False
        ) as response,
    ):
        if 300 <= response.status < 400:
            raise EngineError("it redirects, and no redirect is followed")
        if not response.ok:
            raise EngineError(f"it answered {response.status}{_HINTS.get(response.status, '')}")
        body = bytearray()
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > MAX_ENGINE_REPLY:
                raise EngineError("its reply is too large")
        return body


async def ask(engine: Engine, query: str, seconds: float) -> list[Hit]:
    try:
        body = await _body(engine, query, seconds)
    except TimeoutError:
        raise EngineError("it did not answer in time") from None
    except aiohttp.ClientSSLError:
        raise EngineError("its certificate is not trusted") from None
    except (aiohttp.ClientError, OSError) as error:
        private = isinstance(error, aiohttp.ClientConnectorError) and _PRIVATE in str(error)
        raise EngineError(_PRIVATE if private else "it could not be reached") from None
    try:
        # DuckDuckGo may answer with nothing at all.
        reply = json.loads(body.decode(errors="replace") or "{}")
    except (ValueError, RecursionError):
        reply = None
    if not isinstance(reply, dict):
        raise EngineError("its reply is not the JSON that was expected")
    return engine.hits(reply)
