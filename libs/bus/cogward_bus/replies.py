"""Requests and their replies. nats-py's own `request` does the same, at twice the cost."""

import asyncio
import time
from itertools import count

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

_NO_RESPONDERS = "503"
_TICK = 0.05  # How late a request may be given up. One timer serves them all.


class Replies:
    def __init__(self, client: Client, address: str) -> None:
        self._client = client
        self._prefix = f"inbox.{address}"
        self._numbers = count()
        self._waiting: dict[str, tuple[asyncio.Future[bytes], float]] = {}
        self._ticking = False

    async def start(self) -> None:
        await self._client.subscribe(f"{self._prefix}.*", cb=self._received)

    async def request(
        self, subject: str, body: bytes, seconds: float, headers: dict[str, str] | None = None
    ) -> bytes:
        inbox = f"{self._prefix}.{next(self._numbers)}"
        future: asyncio.Future[bytes] = asyncio.Future()
        self._waiting[inbox] = future, time.monotonic() + seconds
        if not self._ticking:
            self._tick()
        try:
            await self._client.publish(subject, body, inbox, headers)
            return await future
        finally:
            del self._waiting[inbox]

    def _tick(self) -> None:
        now = time.monotonic()
        for future, deadline in self._waiting.values():
            if deadline < now and not future.done():
                future.set_exception(nats.errors.TimeoutError())
        self._ticking = bool(self._waiting)
        if self._ticking:
            asyncio.get_running_loop().call_later(_TICK, self._tick)

    async def _received(self, message: Msg) -> None:
        future, _ = self._waiting.get(message.subject, (None, 0))
        if future is None or future.done():
            return
        if message.headers and message.headers.get("Status") == _NO_RESPONDERS:
            future.set_exception(nats.errors.NoRespondersError())
        else:
            future.set_result(message.data)
