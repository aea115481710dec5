"""Keeps the file at `audit.path` up to date. It follows the log, so a crash loses no line."""

import asyncio
import fcntl
import logging
import mmap
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import msgspec

from cogward_log.database import PASSING_FAULTS
from cogward_log.sequencer import last_seal
from cogward_log.verifying import head_at
from cogward_node.handlers import every, on_start
from cogward_node.node import Node
from cogward_policy.sealing import Notary
from cogward_proto.audit import AuditTextErased
from cogward_proto.catalog import tag_of
from cogward_settings.audit import AuditSettings
from cogward_views.audit.lines import Line, Lines, Proof

log = logging.getLogger(__name__)


class _Written(msgspec.Struct):
    proof: Proof


def _last_proof(file: BinaryIO) -> Proof | None:
    """Of the last whole line. Half a line after it, which a crash can leave, is cut off."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"\n") + 1
        last = data[data.rfind(b"\n", 0, max(end - 1, 0)) + 1 : end]
    try:
        proof = msgspec.json.decode(last, type=_Written).proof
    except msgspec.DecodeError:
        return None
    file.truncate(end)
    return proof


def _beside(audit: AuditSettings, name: str) -> Path:
    """Out of every tool's reach, as the audit file is, also where both lie in a workspace."""
    assert audit.beside
    Path(audit.beside).mkdir(mode=0o700, exist_ok=True)
    return Path(audit.beside, name)


def _erase(path: Path, draft: Path, calls: set[str]) -> None:
    marks = [f'"call_id":"{call}"'.encode() for call in calls]
    with path.open("rb") as old, open(draft, "wb", opener=_private) as new:
        for line in old:
            fields = msgspec.json.decode(line) if any(mark in line for mark in marks) else {}
            erased = fields.get("call_id") in calls and fields["proof"].pop("salt", None)
            new.write(
                msgspec.json.encode(fields | {"arguments": None, "erased": True}) + b"\n" if erased else line
            )
        new.flush()
        os.fsync(new.fileno())
    draft.replace(path)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class AuditFile:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._lock = asyncio.Lock()
        self._lines: Lines | None = None
        self._size = -1  # As we left it. Any other size means that someone else has been at it.

    async def catch_up(self) -> None:
        if self._node.settings.audit.path is None:
            return
        path = Path(self._node.settings.audit.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        async with self._lock:
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                await asyncio.to_thread(fcntl.flock, folder, fcntl.LOCK_EX)  # Replicas may share the file.
                await self._write(path)
            finally:
                os.close(folder)

    async def _write(self, path: Path) -> None:
        lines, self._lines = self._lines, None  # After an error, start again from what the file holds.
        if lines is None or not path.exists() or path.stat().st_size != self._size:
            lines = await self._resume(path)
        sealed = (await last_seal(self._node.db)).position
        while lines.position < sealed:
            if new := await lines.next(sealed):
                lines.close(new[-1], self._node.part(Notary).signer.sign(lines.position, lines.head))
                await asyncio.to_thread(_append, self._node.settings.audit, path, new)
        self._lines, self._size = lines, path.stat().st_size if path.exists() else -1

    async def _resume(self, path: Path) -> Lines:
        db = self._node.db
        if not path.exists() or not path.stat().st_size:
            return Lines(db)
        with path.open("r+b") as file:
            proof = _last_proof(file)
        if proof is None or await head_at(db, proof.position) != bytes.fromhex(proof.head):
            aside = _beside(self._node.settings.audit, f"{datetime.now(UTC):%Y%m%dT%H%M%S}.jsonl")
            log.warning("%s does not continue this log; it is kept as %s, and written anew", path, aside)
            path.rename(aside)
            return Lines(db)
        lines = Lines(db, proof.links[-1].id, proof.position, bytes.fromhex(proof.head))
        await lines.recall()
        return lines


def _append(audit: AuditSettings, path: Path, lines: list[Line]) -> None:
    erasure = tag_of(AuditTextErased).rpartition(".")[0]
    erased = {line.record.details["call"] for line in lines if line.record.event == erasure}
    if erased and path.exists():
        _erase(path, _beside(audit, "draft"), erased)
    with open(path, "ab", opener=_private) as file:
        file.write(b"".join(line.encode() for line in lines))


@every(0.25)
async def write_audit_file(node: Node) -> None:
    await node.part(AuditFile).catch_up()


@on_start(order=-1)
async def finish_audit_file(node: Node) -> None:
    """Started first, so that it runs after the last seal."""

    async def finish() -> None:
        try:
            await node.part(AuditFile).catch_up()
        except PASSING_FAULTS as error:
            log.warning("the audit file is behind the log, and will catch up at the next start: %r", error)

    node.exits.push_async_callback(finish)
