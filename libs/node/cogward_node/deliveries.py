"""Signed posts to a URL that the operator has allowed."""

import asyncio
import hmac
import time
from typing import TYPE_CHECKING
from uuid import UUID

from cogward_node.node import Node

if TYPE_CHECKING:
    import httpx

_TIMEOUT, _LONGEST_PAUSE = 10, 600


class _Clients:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._made: dict[bool, httpx.AsyncClient] = {}

    def to(self, url: str) -> "httpx.AsyncClient":
        """A proxy variable never carries a plain request away."""
        import httpx  # noqa: PLC0415

        remote = url.lower().startswith("https:")
        if remote not in self._made:
            self._made[remote] = httpx.AsyncClient(timeout=_TIMEOUT, trust_env=remote, follow_redirects=False)
            self._node.exits.push_async_callback(self._made[remote].aclose)
        return self._made[remote]


async def post_signed(node: Node, url: str, secret: str, delivery: UUID, body: bytes) -> str | None:
    """What went wrong, if anything. The URL stays out of it, as many hold a secret."""
    import httpx  # noqa: PLC0415

    now = int(time.time())
    signature = hmac.new(secret.encode(), b"%d.%s" % (now, body), "sha256")
    headers = {
        "Content-Type": "application/json",
        "Cogward-Delivery": str(delivery),
        "Cogward-Signature": f"t={now},v1={signature.hexdigest()}",
    }
    try:
        async with (
            asyncio.timeout(_TIMEOUT),
            node.part(_Clients).to(url).stream("POST", url, content=body, headers=headers) as response,
        ):
            return None if response.is_success else f"status {response.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        return type(error).__name__


def pause_after(tries: int) -> int:
    """Seconds until the next try."""
    return min(1 << min(tries - 1, 20), _LONGEST_PAUSE)
