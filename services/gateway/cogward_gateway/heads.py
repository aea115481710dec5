"""uvicorn's HTTP protocol, with bounds on the size and time of a request's head, which no guard has yet seen."""

import asyncio

import msgspec
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from cogward_gateway.problems import MEDIA_TYPE, problem
from cogward_proto.limits import MAX_HEAD, MAX_HEAD_TIME

_BODY = msgspec.json.encode(problem(431, f"a request's URL and headers have at most {MAX_HEAD:,} bytes"))
_REFUSAL = (
    f"HTTP/1.1 431 Request Header Fields Too Large\r\ncontent-type: {MEDIA_TYPE}\r\n"
    f"content-length: {len(_BODY)}\r\nconnection: close\r\n\r\n"
).encode() + _BODY
_LINGER = 2  # Closing a socket with unread bytes resets it, and the client might not get the refusal.


class BoundedHeads(HttpToolsProtocol):
    """It counts the bytes since the last piece of a body, which covers a chunked body's trailers too."""

    _gathered = 0
    _in_body = False
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_awaiting_head()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._await_head()
        while self._gathered + len(data) > MAX_HEAD:
            if (room := MAX_HEAD - self._gathered) <= 0:
                self._refuse()
                return
            self._gathered, piece, data = MAX_HEAD, data[:room], data[room:]
            super().data_received(piece)
            if self.transport.is_closing() or self.transport.get_protocol() is not self:
                return  # It was no HTTP, or a WebSocket's client spoke before its handshake was answered.
        self._gathered += len(data)
        super().data_received(data)

    def on_headers_complete(self) -> None:
        self._in_body = True
        self._stop_awaiting_head()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._gathered = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._gathered, self._in_body = 0, False
        super().on_message_complete()

    def _await_head(self) -> None:
        if not (self._in_body or self._deadline):
            self._deadline = self.loop.call_later(MAX_HEAD_TIME, self._give_up)

    def _give_up(self) -> None:
        """An answer that is under way is spared; uvicorn's own idle deadline follows it."""
        self._deadline = None
        if not self.cycle or self.cycle.response_complete:
            self.transport.close()

    def _stop_awaiting_head(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None

    def _refuse(self) -> None:
        if self._gathered == MAX_HEAD:
            self._gathered += 1
            self.transport.write(_REFUSAL)
            self.loop.call_later(_LINGER, self.transport.close)
