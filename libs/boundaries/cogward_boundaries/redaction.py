"""Keeps secrets out of the log, of errors and of what a model sees: by value, and by field name."""

import hashlib
import re
import secrets
from typing import Any, NamedTuple

MARK = "[REDACTED]"
_SHORTEST = 8  # A shorter "key" is a placeholder such as "ollama", and would blank ordinary words.
_TOKEN = re.compile(r"cgw_[0-9a-f]{64}")
_FIELD = re.compile(
    r"(api_?key|access_?key|private_?key|secret_?key|passw(or)?d|passphrase|token|secrets?|credentials?"
    r"|authorization|cookie)$"
)
# Longest first: blanking a secret that another holds would spare the rest of that one.
_known: list[str] = []


class Print(NamedTuple):
    """Enough to recognise a secret in a text, and not enough to use it."""

    start: str
    length: int
    salt: bytes
    digest: bytes

    @classmethod
    def of(cls, secret: str) -> "Print":
        salt = secrets.token_bytes(16)
        return cls(secret[:3], len(secret), salt, _digest(salt, secret))

    def found_in(self, text: str) -> str | None:
        at = -1
        while (at := text.find(self.start, at + 1)) >= 0:
            if _digest(self.salt, found := text[at : at + self.length]) == self.digest:
                return found
        return None


_prints: list[Print] = []


def _digest(salt: bytes, text: str) -> bytes:
    return hashlib.sha256(salt + text.encode(errors="replace")).digest()


def recognise(new: Print) -> None:
    """Redact the one secret that this process is not given, in place of any earlier one."""
    is_needed = new.length >= _SHORTEST and not any(map(new.found_in, _known))
    _prints[:] = [new] * is_needed


def keep_secret(value: str | None) -> None:
    """From now on this process redacts the value wherever it appears."""
    if value and len(value) >= _SHORTEST and value not in _known:
        _known[:] = sorted([*_known, value], key=len, reverse=True)


def redact(text: str) -> str:
    for each in _prints:
        if found := each.found_in(text):
            text = text.replace(found, MARK)
    for secret in _known:
        if secret in text:
            text = text.replace(secret, MARK)
    return _TOKEN.sub(MARK, text) if "cgw_" in text else text


def redact_json(value: Any, *, fields: bool = False) -> Any:
    """With `fields`, also blank whatever stands under a name such as `password`."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list):
        return [redact_json(item, fields=fields) for item in value]
    if isinstance(value, dict):
        return {
            key: MARK
            if fields and _FIELD.search(key.lower().replace("-", "_"))
            else redact_json(item, fields=fields)
            for key, item in value.items()
        }
    return value
