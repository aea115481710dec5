"""The audit as JSON Lines with proof.

A line is a record and, under `proof`, every chain link since the line before. So a verifier can
derive each record again, and a missing line leaves a gap in the chain.
"""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field

import msgspec

from cogward_log import chain
from cogward_log.chain import LINK_COLUMNS, Link
from cogward_log.database import Db
from cogward_log.verifying import Erasures
from cogward_proto.audit import AuditRecord, Checkpoint
from cogward_views.audit.listing import texts
from cogward_views.audit.records import FINISHED, NAMING, OF_A_CALL, Derived, Deriver

_PAGE = 1000


class Proof(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    links: list[Link]
    position: int = 0  # Of the last link, and the chain's head there.
    head: str = ""
    salt: str | None = None  # Of the audit text.
    checkpoint: Checkpoint | None = None


@dataclass(slots=True)
class Line:
    record: AuditRecord
    proof: Proof

    def encode(self) -> bytes:
        return b'%s,"proof":%s}\n' % (msgspec.json.encode(self.record)[:-1], msgspec.json.encode(self.proof))


@dataclass
class Lines:
    """Reads the sealed log onward from a place in it."""

    db: Db
    last_event: int = 0
    position: int = 0
    head: bytes = chain.GENESIS
    erasures: Erasures = field(default_factory=Erasures)
    _deriver: Deriver = field(default_factory=Deriver)
    _unwritten: list[Link] = field(default_factory=list)

    async def recall(self) -> None:
        """To go on from the middle: learn the names so far, and the calls that were open."""
        rows = await self.db.fetch(
            f"""select {LINK_COLUMNS} from log.events e where e.id <= $1 and e.type = any($2) union all
            select {LINK_COLUMNS} from log.events e where e.id <= $1 and e.type = any($3) and e.stream in (
                select run from runner.leases union select stream from log.events where id > $1)
            order by 1""",
            self.last_event, list(NAMING), [*OF_A_CALL, FINISHED],
        )  # fmt: skip
        for row in rows:
            self._deriver.feed(Link(*row))

    async def next(self, upto: int) -> list[Line]:
        """The lines of the next page of events, going no further than a sealed position."""
        query = f"select {LINK_COLUMNS} from log.events e where e.id > $1 order by e.id limit $2"
        rows = await self.db.fetch(query, self.last_event, min(_PAGE, upto - self.position))
        found: list[tuple[Derived, Proof]] = []
        for link in map(Link._make, rows):
            self.last_event, self.position = link.id, self.position + 1
            self.head = chain.extend(self.head, chain.leaf(link))
            self._unwritten.append(link)
            if derived := self._deriver.feed(link):
                found.append((derived, Proof(self._unwritten, self.position, self.head.hex())))
                self._unwritten = []
        if not rows:
            self.position = upto  # Events were removed. The head no longer matches, and verifying says so.
        known = await texts(self.db, [derived for derived, _ in found]) if found else {}
        return [self._line(derived, proof, known) for derived, proof in found]

    def _line(self, derived: Derived, proof: Proof, known: dict[int, tuple[bytes, bytes]]) -> Line:
        salt, body = known.get(derived.decided.id, (None, None)) if derived.decided else (None, None)
        proof.salt = salt.hex() if salt else None
        if derived.decided and body is None:
            self.erasures.missing(derived.decided, "")
        self.erasures.saw(proof.links[-1])
        return Line(derived.with_text(body), proof)

    def close(self, last: Line, checkpoint: Checkpoint) -> None:
        """Give the last line the links after it, and the signature on them all."""
        last.proof.links += self._unwritten
        last.proof.position, last.proof.head, last.proof.checkpoint = (
            self.position,
            self.head.hex(),
            checkpoint,
        )
        self._unwritten = []


async def export(
    db: Db, checkpoint: Checkpoint, sign: Callable[[], Awaitable[Checkpoint]]
) -> AsyncIterator[bytes]:
    """The whole audit up to a checkpoint, in flat memory."""
    lines, held = Lines(db), list[Line]()
    for chances in (2, 1, 0):
        while lines.position < checkpoint.position:
            held += await lines.next(checkpoint.position)
            yield b"".join(line.encode() for line in held[:-1])
            held = held[-1:]
        if not lines.erasures.unexplained or not chances:
            break
        checkpoint = await sign()  # Text was erased while we read: go on to the record of that.
    for last in held:
        lines.close(last, checkpoint)
        yield last.encode()
