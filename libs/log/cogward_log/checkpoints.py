"""Signed statements of the chain's head."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from cogward_proto.audit import Checkpoint
from cogward_proto.errors import RefusedError


class BrokenChainError(Exception):
    """The log, or an export of it, is not what was sealed and signed."""


def _statement(position: int, head: str, at: str) -> bytes:
    return f"cogward checkpoint v1\n{position}\n{head}\n{at}".encode()


class Signer:
    def __init__(self, secret: str) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(secret.encode()).digest())
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    def sign(self, position: int, head: bytes) -> Checkpoint:
        at = datetime.now(UTC).isoformat()
        signature = self._key.sign(_statement(position, head.hex(), at)).hex()
        return Checkpoint(position, head.hex(), at, self.public_key, signature)


def check_signature(checkpoint: Checkpoint, key: str) -> None:
    statement = _statement(checkpoint.position, checkpoint.head, checkpoint.at)
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(
            bytes.fromhex(checkpoint.signature), statement
        )
    except InvalidSignature:
        raise BrokenChainError(f"the checkpoint of {checkpoint.at} is not signed by the key {key}") from None


def parse_checkpoints(data: bytes, name: str) -> list[Checkpoint]:
    try:
        return msgspec.json.Decoder(Checkpoint).decode_lines(data.removeprefix(b"\xef\xbb\xbf"))
    except msgspec.DecodeError as error:
        raise RefusedError(
            "invalid", f"{name} does not hold checkpoints, one JSON object a line: {error}"
        ) from None


class Expected:
    """The checkpoints that a walk along the chain must pass through."""

    def __init__(self, checkpoints: Iterable[Checkpoint], key: str) -> None:
        self._ahead = sorted((c for c in checkpoints if c.position), key=lambda c: -c.position)
        self._key = key
        self.passed = 0
        self._good = 0

    def reached(self, position: int, head: bytes) -> None:
        while self._ahead and self._ahead[-1].position == position:
            checkpoint = self._ahead.pop()
            check_signature(checkpoint, self._key)
            if checkpoint.head != head.hex():
                raise BrokenChainError(
                    f"the chain was rewritten between positions {self._good + 1} and {position}: "
                    f"it does not match the checkpoint of {checkpoint.at}"
                )
            self.passed += 1
            self._good = position

    def ended(self, position: int) -> None:
        if self._ahead:
            check_signature(missed := self._ahead[0], self._key)
            raise BrokenChainError(
                f"events were removed from the end: there are {position}, "
                f"but the checkpoint of {missed.at} signed {missed.position}"
            )
