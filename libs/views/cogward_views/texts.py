"""An event's free text, which is None once it has been erased."""

from typing import overload

import msgspec

from cogward_proto.messages import Text
from cogward_proto.run_events import Said

_decode = msgspec.json.Decoder(Text).decode


def text_of(content: Text | Said | None) -> str | None:
    return content.text if content else None


@overload
def text_in(body: bytes) -> str: ...
@overload
def text_in(body: bytes | None) -> str | None: ...
def text_in(body: bytes | None) -> str | None:
    """Of a `body` from log.contents."""
    return None if body is None else _decode(body).text
