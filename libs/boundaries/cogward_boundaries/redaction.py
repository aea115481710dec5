"""Keeps secrets out of the log, of errors and of what a model sees: by value, and by field name."""

import re
from typing import Any

MARK = "[REDACTED]"
_SHORTEST = 8  # A shorter "key" is a placeholder such as "ollama", and would blank ordinary words.
_TOKEN = re.compile(r"cgw_[0-9a-f]{64}")
_FIELD = re.compile(
    r"(api_?key|access_?key|private_?key|secret_?key|passw(or)?d|passphrase|token|secrets?|credentials?"
    r"|authorization|cookie)$"
)
# Longest first: blanking a secret that another holds would spare the rest of that one.
_known: list[str] = []


def keep_secret(value: str | None) -> None:
    """From now on this process redacts the value wherever it appears."""
    if value and len(value) >= _SHORTEST and value not in _known:
        _known[:] = sorted([*_known, value], key=len, reverse=True)


def redact(text: str) -> str:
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
