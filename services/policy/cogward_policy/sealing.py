"""Keeps the chain close behind the log, signs checkpoints of it, and verifies it."""

import fcntl
import logging
import os
import time

import msgspec

from cogward_log.checkpoints import BrokenChainError, Expected, Signer, parse_checkpoints
from cogward_log.database import PASSING_FAULTS
from cogward_log.sequencer import seal
from cogward_log.verifying import LogWalk
from cogward_node.handlers import every, handles, on_start
from cogward_node.node import Node
from cogward_proto.audit import SIGN_CHECKPOINT, VERIFY_LOG, Checkpoint, Verification, Verify
from cogward_proto.callers import Caller
from cogward_proto.messages import Nothing
from cogward_telemetry import metrics

log = logging.getLogger(__name__)


class Notary:
    """Its key and its copies of checkpoints are outside Postgres, so whoever edits that cannot mend them."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self.signer = Signer(node.settings.needed_secret("audit_key"))
        self._file = node.settings.checkpoints_file
        self._last: Checkpoint | None = None
        self._due = 0.0

    def copies(self) -> list[Checkpoint]:
        data = self._file.read_bytes() if self._file.exists() else b""
        return parse_checkpoints(data[: data.rfind(b"\n") + 1], str(self._file))

    async def checkpoint(self) -> Checkpoint:
        position, _, head = await seal(self._node.db)
        if self._last is None or (self._last.position, self._last.head) != (position, head.hex()):
            checkpoint = self.signer.sign(position, head)
            self._keep(checkpoint)
            self._last = checkpoint
        return self._last

    def _keep(self, checkpoint: Checkpoint) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # Replicas may share it.
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - 4096))
            file.truncate(start + file.read().rfind(b"\n") + 1)  # A full disk can leave half a line.
            file.write(msgspec.json.encode(checkpoint) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        log.debug("checkpoint %s", msgspec.json.encode(checkpoint).decode())

    async def keep_up(self) -> None:
        if time.monotonic() < self._due:
            await seal(self._node.db)
        else:
            self._due = time.monotonic() + self._node.settings.audit.checkpoint_interval
            await self.checkpoint()

    async def sign_off(self) -> None:
        try:
            await self.checkpoint()
        except PASSING_FAULTS as error:
            log.warning("no last checkpoint was signed: %r", error)


@on_start()
async def publish_key(node: Node) -> None:
    notary, path = node.part(Notary), node.settings.public_key_file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(notary.signer.public_key + "\n", "utf-8")
    node.exits.push_async_callback(notary.sign_off)


@every(0.2)
async def seal_log(node: Node) -> None:
    await node.part(Notary).keep_up()


@handles(SIGN_CHECKPOINT)
async def sign_checkpoint(node: Node, _: Caller, __: Nothing) -> Checkpoint:
    return await node.part(Notary).checkpoint()


@handles(VERIFY_LOG)
async def verify_log(node: Node, _: Caller, command: Verify) -> Verification:
    notary, problem = node.part(Notary), None
    await notary.checkpoint()
    expected = Expected([*notary.copies(), *command.checkpoints], notary.signer.public_key)
    walk = LogWalk(node.db, expected)
    try:
        await walk.through((await seal(node.db)).position)
        if walk.erasures.unexplained:  # It may have been erased during the walk.
            await walk.through((await seal(node.db)).position)
        expected.ended(walk.at.position)
        walk.erasures.check()
    except BrokenChainError as error:
        problem = str(error)
        metrics.VERIFY_FAILURES.inc()
        log.error("the log does not verify: %s", problem)
    key = notary.signer.public_key
    return Verification(
        ok=problem is None, events=walk.at.position, checkpoints=expected.passed, key=key, problem=problem
    )
