"""Limits on the JSON Schemas of gears, MCP tools and webhooks."""

from cogward_proto.limits import KIB, limit

MAX_SCHEMA = limit("A tool's JSON Schema", 256 * KIB, "bytes", "refused")
MAX_PATTERN_SIZE = limit(
    "The regexes and globs of one policy or JSON Schema, compiled", 2_000_000, "RE2 instructions", "refused"
)
MAX_SCHEMA_STEPS = limit("Checking one call against a JSON Schema", 50_000, "keywords", "the call is denied")
