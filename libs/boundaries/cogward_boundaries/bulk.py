"""Measures JSON before it is decoded: `[],[],...` takes twenty times its size in memory."""

from cogward_proto.limits import MAX_JSON_VALUES

TOO_MANY_VALUES = f"more than {MAX_JSON_VALUES:,} JSON keys and values"
_SIGNS = b"[{,:"  # Outside strings, one comes before each key and value.
_NOT_SIGNS = bytes(set(range(256)) - set(_SIGNS))
_NOR_QUOTES = _NOT_SIGNS.replace(b'"', b"")


def has_too_many_values(data: bytes | bytearray) -> bool:
    if len(data) <= MAX_JSON_VALUES or len(data.translate(None, _NOT_SIGNS)) <= MAX_JSON_VALUES:
        return False
    outline = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOR_QUOTES)
    if outline.count(b'"') > 2 * MAX_JSON_VALUES:
        return True
    return sum(map(len, outline.split(b'"')[::2])) > MAX_JSON_VALUES
