"""uvicorn's WebSocket protocol, with a deadline for a client that does not read.

Closing would not do: a transport keeps its socket and its buffer until all is sent.
"""

import asyncio

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from cogward_proto.limits import MAX_STALL


class BoundedStalls(WebSocketsSansIOProtocol):
    _stall: asyncio.TimerHandle | None = None

    def pause_writing(self) -> None:
        self._stall = self.loop.call_later(MAX_STALL, self.transport.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        if self._stall:
            self._stall.cancel()
        super().resume_writing()
