"""A body too large for one NATS message goes by reference, and its receiver pulls it in chunks."""

import asyncio
import secrets

from nats.aio.client import Client
from nats.aio.msg import Msg

from cogward_bus.replies import Replies
from cogward_proto.errors import RefusedError
from cogward_proto.limits import KIB, MAX_MESSAGE, MAX_PARCELS, MIB

_CHUNK = 512 * KIB  # Well below the server's 1 MiB, which headers count towards.
_REFERENCE = b"\xc1"  # No MessagePack value starts with this byte.
_KEEP_SECONDS = 30


class Parcels:
    def __init__(self, client: Client, replies: Replies, address: str) -> None:
        self._client = client
        self._replies = replies
        self._prefix = f"parcels.{address}"
        self._held: dict[str, bytes] = {}

    async def start(self) -> None:
        await self._client.subscribe(f"{self._prefix}.*", cb=self._hand_out)

    def wrap(self, body: bytes) -> bytes:
        if len(body) <= _CHUNK:
            return body
        if len(body) > MAX_MESSAGE:
            raise RefusedError("too_large", f"this is larger than {MAX_MESSAGE // MIB} MiB; send less")
        if sum(map(len, self._held.values())) > MAX_PARCELS:
            raise RefusedError("busy", "too many large messages are under way; try again shortly")
        subject = f"{self._prefix}.{secrets.token_hex(16)}"
        self._held[subject] = body
        asyncio.get_running_loop().call_later(_KEEP_SECONDS, self._held.pop, subject, None)
        return _REFERENCE + f"{subject} {len(body)}".encode()

    async def unwrap(self, data: bytes) -> bytes:
        if not data.startswith(_REFERENCE):
            return data
        subject, size = data[1:].decode().split()
        if not subject.startswith("parcels.") or int(size) > MAX_MESSAGE:
            raise RefusedError("invalid", "this is not a parcel")
        chunks = [
            await self._replies.request(subject, b"%d" % start, 5) for start in range(0, int(size), _CHUNK)
        ]
        return b"".join(chunks)

    async def _hand_out(self, message: Msg) -> None:
        if (body := self._held.get(message.subject)) is None:
            return
        start = int(message.data)
        if start + _CHUNK >= len(body):
            del self._held[message.subject]
        await message.respond(body[start : start + _CHUNK])
