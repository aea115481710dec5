"""nats-py's client, without the queue and the task that it puts on each side of every message.

The overrides use its private parts, so pyproject.toml holds it to one minor version.
"""

import asyncio

from nats.aio.client import Client, _validate_subject
from nats.aio.msg import Msg
from nats.aio.transport import TcpTransport
from nats.protocol.command import pub_cmd

from cogward_proto.limits import KIB

_BACKED_UP = 64 * KIB


class DirectClient(Client):
    _due = False

    async def publish(
        self, subject: str, payload: bytes = b"", reply: str = "", headers: dict[str, str] | None = None
    ) -> None:
        """A small message joins a write that is already due, for which the connection has been checked."""
        if self._due and not headers and self._pending_data_size + len(payload) < _BACKED_UP:
            _validate_subject(subject)
            self._pending.append(command := pub_cmd(subject, reply, payload))
            self._pending_data_size += len(command)
        else:
            await super().publish(subject, payload, reply, headers)

    async def _flush_pending(self, force_flush: bool = False) -> None:
        """All that one pass of the event loop publishes goes in one write. nats-py waits for a slow server."""
        if force_flush or (wire := self._wire()) is None or wire.get_write_buffer_size() > _BACKED_UP:
            await self._flush_slowly(force_flush)
        elif not self._due:
            self._due = True
            asyncio.get_running_loop().call_soon(self._write)

    async def _flush_slowly(self, force_flush: bool) -> None:
        """nats-py swallows a cancel that comes while it waits."""
        task = asyncio.current_task()
        assert task
        cancels = task.cancelling()
        await super()._flush_pending(force_flush)
        if task.cancelling() > cancels:
            raise asyncio.CancelledError

    async def _send_ping(self, future: asyncio.Future[bool] | None = None) -> None:
        """nats-py's ping overtakes what is pending, so its answer would prove nothing."""
        self._write()
        await super()._send_ping(future)

    def _write(self) -> None:
        self._due = False
        if wire := self._wire():  # Else nats-py sends it on reconnecting.
            wire.writelines(self._pending)
            self._pending, self._pending_data_size = [], 0

    def _wire(self) -> asyncio.WriteTransport | None:
        link = self._transport
        writer = link._io_writer if self._status == Client.CONNECTED and type(link) is TcpTransport else None
        return writer.transport if writer and not writer.transport.is_closing() else None

    async def _process_msg(self, sid: int, subject: bytes, reply: bytes, data: bytes, headers: bytes) -> None:
        """Callbacks run in the task that reads the connection, so none may wait for a message."""
        if (subscription := self._subs.get(sid)) and subscription._cb:
            parsed = await self._process_headers(headers) if headers else None
            try:
                await subscription._cb(Msg(self, subject.decode(), reply.decode(), data, parsed))
            except Exception as error:  # noqa: BLE001  As in nats-py, it must not end the reading.
                await self._error_cb(error)
