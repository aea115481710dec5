"""The hash chain, as pure functions. docs/audit.md states the same for other verifiers."""

import hashlib
from typing import NamedTuple

GENESIS = bytes(32)
LEAF_SIZE = 32

# Every column of an event, as text that does not depend on a session's settings.
LINK_COLUMNS = """e.id, (extract(epoch from e.at) * 1000000)::bigint, e.stream::text,
    coalesce(e.workspace::text, ''), coalesce(e.actor::text, ''), coalesce(e.cause::text, ''),
    e.type, coalesce(encode(e.digest, 'hex'), ''), e.data"""
# `leaf`, for the sequencer, which then fetches no event. Verifying hashes for itself.
LEAF = f"sha256(convert_to(concat_ws(chr(10), {LINK_COLUMNS}), 'UTF8'))"


class Link(NamedTuple):
    """An event as the chain sees it: a row of LINK_COLUMNS."""

    id: int
    micros: int
    stream: str
    workspace: str
    actor: str
    cause: str
    type: str
    digest: str
    data: str


def leaf(link: tuple[object, ...]) -> bytes:
    return hashlib.sha256(("%s\n%s\n%s\n%s\n%s\n%s\n%s\n%s\n%s" % link).encode()).digest()  # noqa: UP031


def extend(head: bytes, leaves: bytes) -> bytes:
    for start in range(0, len(leaves), LEAF_SIZE):
        head = hashlib.sha256(head + leaves[start : start + LEAF_SIZE]).digest()
    return head
