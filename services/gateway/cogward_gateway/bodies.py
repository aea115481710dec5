"""Reads large request bodies, and bounds what they hold together."""

import asyncio
from collections.abc import AsyncIterator

from cogward_boundaries.bulk import TOO_MANY_VALUES, has_too_many_values
from cogward_node.node import Node
from cogward_proto.errors import RefusedError
from cogward_proto.limits import MAX_BODIES, MAX_BODY_PAUSE, SMALL_BODY


def check_json(body: bytes) -> bytes:
    if has_too_many_values(body):
        raise RefusedError("too_large", f"the request has {TOO_MANY_VALUES}; send less")
    return body


class Bodies:
    """Bytes count from their arrival until their request ends, so announcing a size takes no room."""

    def __init__(self, _: Node) -> None:
        self._held = 0

    async def read(self, chunks: AsyncIterator[bytes]) -> bytes:
        parts: list[bytes] = []
        size = counted = 0

        def release(_: object) -> None:
            self._held -= counted

        request = asyncio.current_task()
        assert request
        request.add_done_callback(release)
        while (chunk := await _next(chunks)) is not None:
            parts.append(chunk)
            size += len(chunk)
            if size > SMALL_BODY:
                if self._held + size - counted > MAX_BODIES:
                    raise RefusedError("busy", "too many large requests are under way; try again shortly")
                self._held, counted = self._held + size - counted, size
        return b"".join(parts)


async def _next(chunks: AsyncIterator[bytes]) -> bytes | None:
    try:
        async with asyncio.timeout(MAX_BODY_PAUSE):
            return await anext(chunks, None)
    except TimeoutError:
        raise RefusedError("invalid", f"the request's body stopped for {MAX_BODY_PAUSE} s") from None
