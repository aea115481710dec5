"""What Cogward makes of an MCP tool's definition: its alias, and which of its arguments are paths."""

import hashlib
import re
from collections.abc import Sequence

from cogward_proto.mcp import McpDefinition

_LONGEST = 64
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PATH_WORD = re.compile(
    r"(file|dir)?(path|pathname)s?|(file|dir)(name)?s?|folders?|director(y|ies)|cwd|workdir"
)
_OTHER_PATHS = {"json", "url", "uri", "api", "x", "key", "field", "http", "jmes"}
_ENDS = {"source", "sources", "src", "destination", "dest", "dst"}
_ABOUT_FILES = re.compile(r"(?<![a-z])(file|path|folder|director)", re.IGNORECASE)


def alias(server: str, tool: str) -> str:
    """It depends on these two names alone, so it stays the same whatever else is configured."""
    plain = f"{server}__{tool}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", plain)
    if safe == plain and len(plain) <= _LONGEST and plain.index("__") == len(server):
        return plain
    mark = hashlib.sha256(f"{server}/{tool}".encode()).hexdigest()[:10]
    return f"{safe[: _LONGEST - 11]}_{mark}"


def names_a_path(name: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name[:100])]
    if words[-2:] in (["file", "name"], ["file", "names"]):
        return True
    return bool(words and _PATH_WORD.fullmatch(words[-1])) and _OTHER_PATHS.isdisjoint(words[-2:-1])


def _may_be_text(schema: object) -> bool:
    """Text, or a list of it. A schema that does not say counts, so that a path is not let through."""
    if not isinstance(schema, dict):
        return True
    if isinstance(choices := schema.get("anyOf") or schema.get("oneOf"), list):
        return any(map(_may_be_text, choices))
    kinds = schema.get("type", "object" if "$ref" in schema else "string")
    kinds = kinds if isinstance(kinds, list) else [kinds]
    return "string" in kinds or ("array" in kinds and _may_be_text(schema.get("items")))


def path_arguments(tool: McpDefinition, configured: Sequence[str] | None) -> tuple[str, ...]:
    properties = tool.schema.get("properties")
    about_files = bool(_ABOUT_FILES.search(f"{tool.name} {tool.description}"))

    def is_path(name: str) -> bool:
        if configured is not None:
            return name in configured
        return names_a_path(name) or (about_files and name.lower() in _ENDS)

    named = properties.items() if isinstance(properties, dict) else ()
    return tuple(name for name, schema in named if is_path(name) and _may_be_text(schema))
