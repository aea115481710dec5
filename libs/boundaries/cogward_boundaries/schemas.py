"""JSON Schemas that others wrote, applied offline and in bounded time. Reach it through `arguments`."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache, lru_cache
from itertools import count
from typing import Any

import msgspec
import referencing
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from cogward_boundaries.patterns import bounded_together, searcher
from cogward_proto.errors import RefusedError
from cogward_proto.schemas import MAX_SCHEMA, MAX_SCHEMA_STEPS
from cogward_proto.tools import Json

Errors = Iterator[ValidationError]
_steps: ContextVar[Iterator[int]] = ContextVar("steps")


def _matches(pattern: str, text: str) -> bool | None:
    """None for a pattern that needs backtracking. An MCP server may have one, and checks it itself."""
    try:
        return searcher(pattern)(text)
    except ValueError:
        return None


def _pattern(_: Any, pattern: str, value: object, __: Json) -> Errors:
    if isinstance(value, str) and _matches(pattern, value) is False:
        yield ValidationError(f"{value[:60]!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Json, value: object, _: Json) -> Errors:
    for key, item in value.items() if isinstance(value, dict) else ():
        for pattern, part in patterns.items():
            if _matches(pattern, key):
                yield from validator.descend(item, part, path=key)


def _additional_properties(validator: Any, part: Json | bool, value: object, schema: Json) -> Errors:
    named, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    for key, item in value.items() if isinstance(value, dict) else ():
        if key not in named and all(_matches(pattern, key) is False for pattern in patterns):
            if part is False:
                yield ValidationError(f"there is no argument {key[:60]!r}")
            else:
                yield from validator.descend(item, part, path=key)


def _unique_items(_: Any, unique: bool, value: object, __: Json) -> Errors:
    items = value if unique and isinstance(value, list) else []
    if len({msgspec.json.encode(item, order="sorted") for item in items}) < len(items):
        yield ValidationError("an item is repeated")


def _counted(keyword: Callable[..., Any]) -> Callable[..., Any]:
    """A few `$ref`s can make the work exponential."""

    def apply(*given: Any) -> Any:
        if next(_steps.get()) > MAX_SCHEMA_STEPS:
            raise RefusedError("too_large", "checking these arguments takes too many steps; send fewer")
        return keyword(*given)

    return apply


@cache
def _bounded(draft: Any) -> Any:
    own = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "uniqueItems": _unique_items,
    }
    keywords = {name: _counted(keyword) for name, keyword in (draft.VALIDATORS | own).items()}
    return validators.extend(draft, keywords)  # type: ignore[no-untyped-call]


def _without_dialects(value: Any) -> Any:
    """A `$schema` would make jsonschema go back to its own, unbounded validator."""
    if isinstance(value, dict):
        return {k: _without_dialects(v) for k, v in value.items() if k != "$schema" or not isinstance(v, str)}
    return [_without_dialects(item) for item in value] if isinstance(value, list) else value


def _draft(schema: Json) -> Any:
    named = isinstance(schema.get("$schema"), str)
    return validators.validator_for(schema, Draft202012Validator) if named else Draft202012Validator


@lru_cache(512)
def _validator(encoded: bytes) -> Any:
    if len(encoded) > MAX_SCHEMA:
        raise RefusedError("too_large", f"the schema is larger than {MAX_SCHEMA:,} bytes")
    if b'"unevaluatedProperties"' in encoded and b'"patternProperties"' in encoded:
        # jsonschema would match those patterns with a backtracking engine.
        raise RefusedError(
            "invalid", "beside patternProperties, use additionalProperties, not unevaluated ones"
        )
    schema = msgspec.json.decode(encoded)
    return _bounded(_draft(schema))(_without_dialects(schema), registry=referencing.Registry())


def _check_parts(part: referencing.Resource[Any], resolver: Any) -> None:
    if isinstance(schema := part.contents, dict):
        resolver = resolver.in_subresource(part)
        for pattern in (schema.get("pattern", ""), *schema.get("patternProperties", ())):
            searcher(pattern)
        for keyword in schema.keys() & {"$ref", "$dynamicRef"}:
            resolver.lookup(schema[keyword])
        for inner in part.subresources():
            _check_parts(inner, resolver)


@bounded_together()
def check(schema: Json) -> None:
    try:
        _validator(msgspec.json.encode(schema))
        draft = _draft(schema)
        draft.check_schema(schema, format_checker=None)
        root = specification_with(draft.ID_OF(draft.META_SCHEMA)).create_resource(schema)
        _check_parts(root, referencing.Registry().resolver_with_root(root))
    except SchemaError as error:
        raise RefusedError(
            "invalid", f"the schema is wrong at {error.json_path}: {error.message[:300]}"
        ) from None
    except Unresolvable as error:
        raise RefusedError(
            "invalid", f"a $ref must point inside the schema; {error.ref[:100]!r} does not"
        ) from None
    except (ValueError, TypeError, AttributeError) as error:
        raise RefusedError("invalid", f"the schema is wrong: {error}") from None
    except RecursionError:
        raise RefusedError("invalid", "the schema is nested too deep") from None
    if schema.get("type", "object") != "object":
        raise RefusedError("invalid", 'arguments are an object, so the schema\'s type must be "object"')


@bounded_together()
def validate(schema: Json, arguments: Json) -> None:
    _steps.set(count())
    try:
        wrong = next(_validator(msgspec.json.encode(schema)).iter_errors(arguments), None)
    except (Unresolvable, RecursionError):
        raise RefusedError(
            "invalid", "the tool's schema has a $ref that leads outside it or in a circle"
        ) from None
    if wrong is not None:
        message = (
            wrong.message if len(wrong.message) < 400 else f"{wrong.message[:150]}…{wrong.message[-200:]}"
        )
        raise RefusedError("invalid", f"{message} - at `{wrong.json_path[:200]}`")
