"""One service's connection to NATS."""

import asyncio
import logging
import secrets
import ssl
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import msgspec
import nats.errors
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from cogward_bus.client import DirectClient
from cogward_bus.parcels import Parcels
from cogward_bus.replies import Replies
from cogward_proto.callers import Caller
from cogward_proto.errors import Code, RefusedError
from cogward_proto.limits import MAX_REQUESTS
from cogward_proto.subjects import Endpoint, Service, Topic
from cogward_telemetry import tracing

Q = TypeVar("Q")
R = TypeVar("R")

log = logging.getLogger(__name__)
_encode = msgspec.msgpack.Encoder().encode
_REPEAT_AFTER = 3.0


class UndeliveredError(RefusedError):
    """Nobody listens on the subject, so the request was certainly not carried out."""


class UnansweredError(RefusedError):
    """No reply came in time. The request may have been carried out."""


@cache
def _request_decoder(endpoint: Endpoint[Any, Any]) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(tuple[Caller, endpoint.request])  # type: ignore[name-defined]


@cache
def _reply_decoder(endpoint: Endpoint[Any, Any]) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(tuple[tuple[Code, str] | None, endpoint.reply | None])  # type: ignore[name-defined]


def _subject(endpoint: Endpoint[Any, Any], at: str | int | None) -> str:
    return f"{endpoint.subject}.{at}" if endpoint.address else endpoint.subject


class Bus:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.process = secrets.token_hex(8)
        self._client = DirectClient()
        self._replies = Replies(self._client, f"{service}.{self.process}")
        self._parcels = Parcels(self._client, self._replies, f"{service}.{self.process}")
        self._serving: list[Subscription] = []
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def connected(self) -> bool:
        return self._client.is_connected

    @property
    def given_up(self) -> bool:
        """The client does not reconnect once the server has turned it away, as when its login is withdrawn."""
        return self._client.is_closed

    async def connect(self, url: str, password: str | None, ca: str | None = None) -> None:
        """`url` may list a cluster's servers, with commas. This waits for one, and reconnects for ever."""
        await self._client.connect(
            url.split(","),
            name=self.service,
            user=self.service if password else None,
            password=password,
            max_reconnect_attempts=-1,
            reconnect_time_wait=0.1,  # type: ignore[arg-type]
            ping_interval=5,
            error_cb=self._report,
            tls=ssl.create_default_context(cafile=ca) if ca else None,
        )
        await self._replies.start()
        await self._parcels.start()

    async def _report(self, error: Exception) -> None:
        away = isinstance(error, OSError | nats.errors.StaleConnectionError)
        log.log(logging.DEBUG if away else logging.WARNING, "%s's NATS connection: %r", self.service, error)

    async def flush(self) -> None:
        """Wait until the server has seen everything sent so far, subscriptions included."""
        with suppress(nats.errors.Error):
            await self._client.flush(timeout=2)

    async def stop_serving(self, seconds: float) -> None:
        """Take no more requests, and give those under way time to end."""
        for subscription in self._serving:
            with suppress(nats.errors.Error, TimeoutError):
                await asyncio.wait_for(subscription.drain(), 1)  # type: ignore[no-untyped-call]
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        with suppress(nats.errors.Error, OSError):
            await self._client.close()

    async def ask_once(
        self, endpoint: Endpoint[Q, R], caller: Caller, request: Q, at: str | int | None = None,
        seconds: float | None = None,
    ) -> R:  # fmt: skip
        if not self._client.is_connected:
            raise UndeliveredError("unavailable", "NATS is not reachable; try again shortly")
        body = self._parcels.wrap(_encode((caller, request)))
        try:
            subject, seconds = _subject(endpoint, at), seconds or endpoint.timeout
            data = await self._replies.request(subject, body, seconds, tracing.headers())
        except nats.errors.NoRespondersError:
            text = f"the {endpoint.owner} service is not running; see `cogward doctor`"
            raise UndeliveredError("unavailable", text) from None
        except nats.errors.Error:
            raise self._unanswered(endpoint) from None
        try:
            refusal, reply = _reply_decoder(endpoint).decode(await self._parcels.unwrap(data))
        except nats.errors.Error:
            raise self._unanswered(endpoint) from None
        if refusal:
            raise RefusedError(*refusal)
        return reply  # type: ignore[no-any-return]

    @staticmethod
    def _unanswered(endpoint: Endpoint[Any, Any]) -> UnansweredError:
        text = f"the {endpoint.owner} service did not answer in time; check the result before trying again"
        return UnansweredError("unavailable", text)

    async def ask(
        self, endpoint: Endpoint[Q, R], caller: Caller, request: Q, at: str | int | None = None
    ) -> R:
        """Ask, and keep asking through a restart for as long as that is safe and the deadline allows."""
        deadline = time.monotonic() + endpoint.timeout
        seconds = min(_REPEAT_AFTER, endpoint.timeout) if endpoint.repeatable else None
        while True:
            try:
                return await self.ask_once(endpoint, caller, request, at, seconds)
            except RefusedError as error:
                safe = endpoint.repeatable or isinstance(error, UndeliveredError)
                if error.code != "unavailable" or not safe or time.monotonic() > deadline:
                    raise
                if seconds and isinstance(error, UnansweredError):
                    seconds *= 2  # The service may only be slow.
            await asyncio.sleep(0.1)

    async def send(
        self, endpoint: Endpoint[Q, Any], caller: Caller, request: Q, at: str | int | None = None
    ) -> None:
        """A request that waits for no reply, and may be lost."""
        with suppress(nats.errors.Error):
            await self._client.publish(_subject(endpoint, at), _encode((caller, request)))

    async def tell(self, topic: Topic[Q], key: str, message: Q) -> None:
        with suppress(nats.errors.Error):
            await self._client.publish(f"{topic.subject}.{key}", _encode(message))

    async def hear(self, topic: Topic[Q], key: str, listener: Callable[[Q], None]) -> Subscription:
        """`listener` gets the messages in order, and must not block."""
        decode = msgspec.msgpack.Decoder(topic.message).decode

        async def heard(message: Msg) -> None:
            listener(decode(message.data))

        return await self._client.subscribe(f"{topic.subject}.{key}", cb=heard)

    async def serve(
        self, endpoint: Endpoint[Q, R], handler: Callable[[Caller, Q], Awaitable[R]], at: str | int | None
    ) -> None:
        """Each request gets a task of its own, since a callback holds up the connection."""
        running = 0

        async def answer(message: Msg) -> None:
            nonlocal running
            running += 1
            try:
                with tracing.served_span(self.service, endpoint.subject, message.headers):
                    reply = await self._handle(endpoint, handler, message.data, running > MAX_REQUESTS)
            finally:
                running -= 1
            if message.reply:
                with suppress(nats.errors.Error):
                    await self._client.publish(message.reply, reply)

        async def received(message: Msg) -> None:
            task = asyncio.create_task(answer(message))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

        self._serving.append(await self._client.subscribe(_subject(endpoint, at), self.service, received))

    async def _handle(
        self, endpoint: Endpoint[Q, R], handler: Callable[[Caller, Q], Awaitable[R]], data: bytes, full: bool
    ) -> bytes:
        if full:
            return _encode((("busy", f"the {self.service} service is busy; try again shortly"), None))
        try:
            caller, request = _request_decoder(endpoint).decode(await self._parcels.unwrap(data))
            return self._parcels.wrap(_encode((None, await handler(caller, request))))
        except RefusedError as error:
            refusal = (error.code, error.message)
        except msgspec.ValidationError as error:
            refusal = ("invalid", str(error))
        except nats.errors.Error:
            refusal = ("unavailable", "the request did not arrive whole; try again")
        except Exception:
            log.exception("%s failed", endpoint.subject)
            refusal = ("internal", f"the {self.service} service failed; its log says why")
        tracing.note({"error.type": refusal[0]})
        return _encode((refusal, None))
