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
MAX_PAGE = limit("Items in one page of a list", 1000, "items", "400; follow `next`")
MAX_MESSAGE = limit("One message between services", 96 * MIB, "bytes", "413")
MAX_REQUESTS = limit("Requests under way at one endpoint of one process", 4096, "requests", "429")
MAX_YAML = limit("A config, policy or workspace file", 8 * MIB, "bytes", "refused, with the file's name")
MAX_NESTING = limit("Nesting of a YAML file or a call's arguments", 64, "levels", "refused")
