"""Limits are declared beside their noun with `limit`; docs/limits.md is generated from them."""

from dataclasses import dataclass

KIB = 1024
MIB = 1024 * KIB


@dataclass(frozen=True)
class Limit:
    what: str
    value: int
    unit: str
    past_it: str


LIMITS: list[Limit] = []


def limit(what: str, value: int, unit: str, past_it: str) -> int:
    LIMITS.append(Limit(what, value, unit, past_it))
    return value


MAX_BODY = limit("HTTP request body", 8 * MIB, "bytes", "413")
MAX_HEAD = limit("A request's URL and headers", 64 * KIB, "bytes", "431")
MAX_HEAD_TIME = limit("Sending a request's URL and headers", 20, "seconds", "the connection is closed")
SMALL_BODY = limit("The body of a sign-in", 64 * KIB, "bytes", "413")
MAX_BODIES = limit("Request bodies of over 64 KiB that one gateway holds", 512 * MIB, "bytes", "429")
MAX_BODY_PAUSE = limit("A pause in a chunked or large request body", 30, "seconds", "400")
MAX_FRAME = limit("A WebSocket message from a client", MIB, "bytes", "closed with 1009")
MAX_JSON_VALUES = limit(
    "Keys and values in the JSON of a request, a model's event or an MCP message",
    1_000_000,
    "values",
    "as when it is too long",
)
MAX_PAGE = limit("Items in one page of a list", 1000, "items", "400; follow `next`")
MAX_LONG_PAGE = limit(
    "Items in one page of a thread's runs, gear runs, replays or firings", 100, "items", "400"
)
MAX_UNSENT = limit(
    "Live text that waits for a slow WebSocket client", 2048, "pieces", "dropped; the entry has all"
)
MAX_STALL = limit("Time for which a WebSocket waits for a client that does not read", 30, "seconds", "closed")
MAX_PARCELS = limit("Large messages that one service holds for others", 512 * MIB, "bytes", "429")
MAX_MESSAGE = limit("One message between services", 96 * MIB, "bytes", "413")
MAX_REQUESTS = limit("Requests under way at one endpoint of one process", 4096, "requests", "429")
MAX_YAML = limit(
    "A YAML file, also with aliases written out", 8 * MIB, "bytes", "refused, with the file's name"
)
MAX_YAML_VALUES = limit(
    "Keys and values in a YAML file, with aliases written out", 250_000, "values", "refused"
)
MAX_NESTING = limit("Nesting of a YAML file or a call's arguments", 64, "levels", "refused")
