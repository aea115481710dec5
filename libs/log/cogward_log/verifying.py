"""Checks the live log against its seals and checkpoints, a block at a time."""

import hashlib

import msgspec

from cogward_log import chain
from cogward_log.checkpoints import BrokenChainError, Expected
from cogward_log.database import Db
from cogward_log.records import content_digest
from cogward_log.sequencer import Seal
from cogward_proto.audit import AuditTextErased
from cogward_proto.catalog import tag_of
from cogward_proto.run_events import CallDecided

_DECIDED, _ERASED = tag_of(CallDecided), tag_of(AuditTextErased)
_SEALS_AT_ONCE = 2000
_EVENTS_AT_ONCE = 1000
_EVENTS = f"""select {chain.LINK_COLUMNS},
        (select array[c.salt, c.body] from log.contents c where c.event = e.id)
    from log.events e where e.id > $1 and e.id <= $2 order by e.id limit $3"""


class Erasures:
    """A call's audit text may be missing only if the log records that an admin erased it."""

    def __init__(self) -> None:
        self.unexplained: dict[str, str] = {}

    def missing(self, link: chain.Link, where: str) -> None:
        self.unexplained.setdefault(msgspec.json.decode(link.data)["call"], where)

    def saw(self, link: chain.Link) -> None:
        if link.type == _ERASED:
            self.unexplained.pop(msgspec.json.decode(link.data)["call"], None)

    def check(self) -> None:
        for where in self.unexplained.values():
            raise BrokenChainError(f"{where}: a call's audit text is gone, and no erasure is recorded")


class LogWalk:
    def __init__(self, db: Db, expected: Expected) -> None:
        self._db = db
        self._expected = expected
        self.at = Seal(0, 0, chain.GENESIS)
        self.erasures = Erasures()

    async def through(self, position: int) -> None:
        """Walk on through the seals up to a position. Raises BrokenChainError at the first bad event."""
        query = """select position, last_event, head, leaves from (
                select *, row_number() over (order by position) as n from log.seals
                where position > $1 and position <= $2 order by position limit $3) s
            where n = 1 or position <= $1 + $4"""
        while seals := await self._db.fetch(
            query, self.at.position, position, _SEALS_AT_ONCE, _EVENTS_AT_ONCE
        ):
            leaves = b"".join(seal["leaves"] for seal in seals)
            heads = {seal["position"]: seal["head"] for seal in seals}
            await self._block(leaves, heads, Seal(*tuple(seals[-1])[:3]))

    async def _block(self, leaves: bytes, heads: dict[int, bytes], end: Seal) -> None:
        position, head, size = self.at.position, self.at.head, chain.LEAF_SIZE
        rows = await self._db.fetch(_EVENTS, self.at.last_event, end.last_event, len(leaves) // size + 1)
        for n, (*columns, content) in enumerate(rows):
            link, position = chain.Link(*columns), position + 1
            leaf = chain.leaf(link)
            if leaf != leaves[n * size : (n + 1) * size]:
                how = (
                    "an event before it was removed or moved"
                    if leaf in leaves
                    else "it was edited or inserted"
                )
                raise BrokenChainError(f"{_named(link, position)} is not what was sealed: {how}")
            head = hashlib.sha256(head + leaf).digest()
            if heads.get(position, head) != head:
                raise BrokenChainError(f"the seal at {_named(link, position)} does not follow from the chain")
            self._check_content(link, position, content)
            self._expected.reached(position, head)
        if position != end.position:
            raise BrokenChainError(f"the event at position {position + 1} was removed")
        self.at = end

    def _check_content(self, link: chain.Link, position: int, content: list[bytes] | None) -> None:
        if content and content_digest(*content).hex() != link.digest:
            raise BrokenChainError(f"the text of {_named(link, position)} was edited")
        if content is None and link.digest and link.type == _DECIDED:
            self.erasures.missing(link, _named(link, position))
        self.erasures.saw(link)


def _named(link: chain.Link, position: int) -> str:
    return f"event {link.id} ({link.type}, position {position})"


async def head_at(db: Db, position: int) -> bytes | None:
    """The sealed chain's head after so many events; None if it is shorter."""
    row = await db.fetchrow(
        """select s.follows, s.leaves, (select head from log.seals p where p.position = s.follows)
        from log.seals s where s.position >= $1 order by s.position limit 1""",
        position,
    )
    if row is None:
        return None
    return chain.extend(
        row["head"] or chain.GENESIS, row["leaves"][: (position - row["follows"]) * chain.LEAF_SIZE]
    )
