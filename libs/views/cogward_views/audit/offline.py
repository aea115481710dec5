"""Verifies an export, or the file at `audit.path`, with no server and no database."""

from collections.abc import Iterable

import msgspec

from cogward_log import chain
from cogward_log.checkpoints import BrokenChainError, Expected, check_signature
from cogward_log.records import content_digest
from cogward_log.verifying import Erasures
from cogward_proto.audit import Checkpoint, Verification
from cogward_proto.run_events import AuditText
from cogward_proto.tools import Json
from cogward_views.audit.lines import Proof
from cogward_views.audit.records import Derived, Deriver


class _Walk:
    def __init__(self, key: str | None, checkpoints: list[Checkpoint]) -> None:
        self.key = key or (checkpoints[0].key if checkpoints else None)
        self.expected = Expected(checkpoints, self.key or "")
        self.position, self.head = 0, chain.GENESIS
        self.signatures, self.signed = 0, False
        self.erasures = Erasures()
        self._deriver = Deriver()

    def line(self, text: bytes, where: str) -> None:
        fields: Json = msgspec.json.decode(text, type=dict)
        if "proof" not in fields:
            raise BrokenChainError("it carries no proof; only an export with no filter can be verified")
        proof = msgspec.convert(fields.pop("proof"), Proof)
        if proof.position - len(proof.links) != self.position:
            raise BrokenChainError("it does not follow the line before: a record was removed or moved")
        heads = self._extend(proof)
        for head in heads:
            self.position += 1
            self.expected.reached(self.position, head)
        derived = [found for link in proof.links if (found := self._deriver.feed(link))]
        if len(derived) != 1:
            raise BrokenChainError("its events make another record too, which was left out")
        self._compare(fields, derived[0], proof, where)
        self._check_signature(proof.checkpoint)

    def _extend(self, proof: Proof) -> list[bytes]:
        heads = []
        for link in proof.links:
            self.head = chain.extend(self.head, chain.leaf(link))
            heads.append(self.head)
        if proof.head != self.head.hex():
            raise BrokenChainError("its events do not match their hash: one was edited")
        return heads

    def _compare(self, fields: Json, derived: Derived, proof: Proof, where: str) -> None:
        body = None
        if derived.decided and proof.salt:
            body = msgspec.json.encode(AuditText(fields.get("arguments")))
            if content_digest(bytes.fromhex(proof.salt), body).hex() != derived.decided.digest:
                raise BrokenChainError("its arguments were edited")
        elif derived.decided:
            self.erasures.missing(derived.decided, where)
        for link in proof.links:
            self.erasures.saw(link)
        true = msgspec.to_builtins(derived.with_text(body))
        if true != fields:
            name = next(name for name in (*true, *fields) if true.get(name, ...) != fields.get(name, ...))
            raise BrokenChainError(f"its field {name!r} was edited")

    def _check_signature(self, checkpoint: Checkpoint | None) -> None:
        self.signed = checkpoint is not None
        if checkpoint:
            self.key = self.key or checkpoint.key
            check_signature(checkpoint, self.key)
            if (checkpoint.position, checkpoint.head) != (self.position, self.head.hex()):
                raise BrokenChainError(
                    "the chain up to here is not the one that was signed: it was rewritten"
                )
            self.signatures += 1


def _walk(walk: _Walk, lines: Iterable[bytes], *, complete: bool) -> None:
    number = 0
    for number, line in enumerate(lines, 1):
        try:
            if text := line.removeprefix(b"\xef\xbb\xbf").strip():
                walk.line(text, f"line {number}")
        except BrokenChainError as error:
            raise BrokenChainError(f"line {number}: {error}") from None
        except (ValueError, KeyError, OverflowError, RecursionError) as error:
            raise BrokenChainError(f"line {number} is not an audit record: {error}") from None
    if not walk.signed:
        raise BrokenChainError(f"the file ends at line {number} with no checkpoint: it was cut short")
    walk.erasures.check()
    if complete:
        walk.expected.ended(walk.position)


def verify_lines(
    lines: Iterable[bytes], key: str | None, checkpoints: list[Checkpoint], *, complete: bool
) -> Verification:
    """With no `key`, the file's own is taken. If `complete`, the file must reach every checkpoint."""
    walk, problem = _Walk(key, checkpoints), None
    try:
        _walk(walk, lines, complete=complete)
    except BrokenChainError as error:
        problem = str(error)
    checked = walk.signatures + walk.expected.passed
    return Verification(
        ok=problem is None, events=walk.position, checkpoints=checked, key=walk.key, problem=problem
    )
