"""Requests and their replies. nats-py's own `request` does the same, at twice the cost."""

import asyncio
from itertools import count

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

_NO_RESPONDERS = "503"


def _give_up(future: asyncio.Future[bytes]) -> None:
    if not future.done():
        future.set_exception(nats.errors.TimeoutError())


class Replies:
    def __init__(self, client: Client, address: str) -> None:
        self._client = client
        self._prefix = f"inbox.{address}"
        self._numbers = count()
        self._waiting: dict[str, asyncio.Future[bytes]] = {}

    async def start(self) -> None:
        await self._client.subscribe(f"{self._prefix}.*", cb=self._received)

    async def request(
        self, subject: str, body: bytes, seconds: float, headers: dict[str, str] | None = None
    ) -> bytes:
        loop, inbox = asyncio.get_running_loop(), f"{self._prefix}.{next(self._numbers)}"
        future: asyncio.Future[bytes] = loop.create_future()
        self._waiting[inbox] = future
        timer = loop.call_later(seconds, _give_up, future)
        try:
            await self._client.publish(subject, body, inbox, headers)
            return await future
        finally:
            timer.cancel()
            del self._waiting[inbox]

    async def _received(self, message: Msg) -> None:
        if (future := self._waiting.get(message.subject)) is None or future.done():
            return
        if message.headers and message.headers.get("Status") == _NO_RESPONDERS:
            future.set_exception(nats.errors.NoRespondersError())
        else:
            future.set_result(message.data)
