"""A call's arguments: JSON of bounded size that fits its tool. A refusal here may quote them."""

from functools import lru_cache
from typing import Any

import msgspec

from cogward_proto.calls import MAX_ARGUMENTS
from cogward_proto.errors import RefusedError
from cogward_proto.limits import MAX_NESTING
from cogward_proto.tools import Json, Tool

_decode = msgspec.json.Decoder(dict).decode
_TOO_DEEP = f"the arguments are nested more than {MAX_NESTING} deep"


def _check_values(values: Any, depth: int) -> None:
    if depth > MAX_NESTING:
        raise RefusedError("invalid", _TOO_DEEP)
    for value in values:
        kind = type(value)
        if kind is dict or kind is list:
            _check_values(value.values() if kind is dict else value, depth + 1)
        elif kind is int and not -(2**63) <= value < 2**64:
            raise RefusedError("invalid", "a whole number has more than 64 bits; send it as text")


def check_values(arguments: Json) -> None:
    _check_values(arguments.values(), 1)


def parse(text: str) -> Json:
    """Arguments as a model wrote them. Broken JSON is never repaired."""
    if len(text) > MAX_ARGUMENTS:
        raise RefusedError("too_large", f"the arguments are longer than {MAX_ARGUMENTS:,} characters")
    try:
        arguments: Json = _decode(text.strip() or "{}")
    except (msgspec.DecodeError, UnicodeError) as error:
        raise RefusedError("invalid", f"the arguments must be one JSON object: {error}") from None
    except RecursionError:
        raise RefusedError("invalid", _TOO_DEEP) from None
    check_values(arguments)
    return arguments


def check_schema(schema: Json) -> None:
    """Refuse a JSON Schema that is wrong, or that could not be applied in full, offline and in bounded time."""
    from cogward_boundaries import schemas  # noqa: PLC0415

    schemas.check(schema)


def validate(schema: Json, arguments: Json) -> None:
    """Refuse arguments that do not fit a JSON Schema."""
    from cogward_boundaries import schemas  # noqa: PLC0415

    schemas.validate(schema, arguments)


@lru_cache(4096)
def defaults(tool: Tool[Any]) -> Json:
    """What the tool takes an argument to be when it is left out."""
    properties = tool.schema.get("properties")
    return {
        name: part["default"]
        for name, part in (properties.items() if isinstance(properties, dict) else ())
        if isinstance(part, dict) and part.get("default") is not None
    }


def check(tool: Tool[Any], arguments: Json) -> None:
    """Refuse arguments that do not fit a tool."""
    if tool.arguments is dict:
        validate(tool.schema, arguments)
        return
    try:
        msgspec.convert(arguments, tool.arguments)
    except msgspec.ValidationError as error:
        raise RefusedError("invalid", str(error)[:500]) from None
