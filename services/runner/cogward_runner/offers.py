"""Which tools a model is shown, and how. Policy checks each call against the whole schema."""

from contextlib import suppress
from typing import Any
from uuid import UUID

import msgspec

from cogward_proto.callers import Caller
from cogward_proto.decisions import LIST_BARRED, ListBarredTools
from cogward_proto.errors import RefusedError
from cogward_proto.prompts import ToolOffer
from cogward_proto.tools import Json, Tool
from cogward_views.definitions import Definitions
from cogward_views.toolsets import toolset

# llama.cpp compiles every offered schema into a grammar, and refuses the whole request for one
# pattern that it cannot read or one bound in the thousands.
_BOUNDS = ("pattern", "minLength", "maxLength", "minItems", "maxItems")
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_DATA = ("default", "const", "enum", "examples")


def _unbounded(schema: Any) -> Any:
    """Bounds become words in the description, from which a model can still learn them."""
    if isinstance(schema, list):
        return list(map(_unbounded, schema))
    if not isinstance(schema, dict):
        return schema
    shown: Json = {}
    for key, value in schema.items():
        if key in _BY_NAME and isinstance(value, dict):
            shown[key] = {name: _unbounded(part) for name, part in value.items()}
        elif key not in _BOUNDS:
            shown[key] = value if key in _DATA else _unbounded(value)
    if bounds := ", ".join(f"{key} {schema[key]}" for key in _BOUNDS if key in schema):
        shown["description"] = f"{schema.get('description', '')} ({bounds})".lstrip()
    return shown


def _brief(argument: Json) -> Json:
    """A built-in tool's argument, without what no sensible call needs: small models have little room."""
    argument = argument.get("anyOf", [argument])[0] | {"default": argument.get("default")}
    if "enum" in argument:
        argument = {"type": "string"} | argument
    return {
        key: _unbounded(value)
        for key, value in argument.items()
        if key not in (*_BOUNDS, "minimum") and (value or key != "default")
    }


def offer_of(tool: Tool[Any]) -> ToolOffer:
    if not issubclass(tool.arguments, msgspec.Struct):
        return ToolOffer(tool.name, tool.description, _unbounded(tool.schema))
    arguments = {name: _brief(each) for name, each in tool.schema["properties"].items()}
    return ToolOffer(tool.name, tool.description, tool.schema | {"properties": arguments})


async def offered(definitions: Definitions, agent: UUID) -> list[ToolOffer]:
    """All that the agent has, but for what policy always denies. It is worked out once for a revision."""
    tools, barred = await toolset(definitions, agent), []
    with suppress(RefusedError):  # Each call is decided anyway, so to offer too much costs only tokens.
        asked, here = ListBarredTools(definitions.revision, agent), Caller(workspace=definitions.workspace.id)
        barred = (await definitions.bus.ask(LIST_BARRED, here, asked)).names
    return [offer_of(tool) for name, tool in tools.items() if name not in barred]
