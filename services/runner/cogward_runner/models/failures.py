"""What a model server's error means, and whether to try again."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from cogward_boundaries.redaction import redact
from cogward_proto.errors import Code, RefusedError

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|request_too_large|(prompt|input) is too long"
    r"|maximum (context|prompt|model) length|exceeds? (the )?(model's )?(available |maximum )?context"
    r"|context (length|window|size) (of only|exceed|has been exceed)|input token count.{0,40}exceeds"
    r"|reduce the length of the messages",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient_quota|billing_(error|hard_limit)|credit balance", re.IGNORECASE)
_LASTING = re.compile(r"invalid_request|authentication_error|permission_error|not_found_error")
_HINTS = {
    401: "check the provider's key",
    403: "check the provider's key",
    404: "check the endpoint and the model's name",
}


class ModelError(RefusedError):
    def __init__(self, code: Code, message: str, *, passing: bool = False, wait: float | None = None) -> None:
        super().__init__(code, message)
        self.passing = passing  # Another try may succeed.
        self.wait = wait  # How long the server asks us to leave it alone.
        self.billable = False  # The model may have done work that is charged for.


class ContextOverflowError(ModelError):
    """The provider says that the prompt is too long for the model."""


def mended(text: str) -> str:
    """Join the halves of surrogate pairs, and replace a half that stands alone."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def quoted(text: str) -> str:
    """A server's words as one short line. They are redacted first, so that the cut spares no part of a key."""
    return " ".join(redact(mended(text)).replace("\x00", "").split())[:500]


def _words(error: Any) -> str:
    if isinstance(error, list) and error:
        return _words(error[0])
    if isinstance(error, dict):
        for key in ("error", "message", "detail"):
            if error.get(key) and error[key] is not True:
                return _words(error[key])
    return error if isinstance(error, str) else json.dumps(error)


def _wait_in(headers: Mapping[str, str]) -> float | None:
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value := headers.get(name, "").strip()):
            return float(value) / scale
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None


def failure(body: bytes, status: int = 200, headers: Mapping[str, str] | None = None) -> ModelError:
    """An error reply or, with the status 200, an error inside a stream."""
    text = words = body[:65_536].decode(errors="replace")
    with suppress(ValueError, RecursionError):
        words = _words(json.loads(text))
    message = f"the model server {'failed' if status == 200 else f'answered {status}'}: {quoted(words)}"
    if status == 413 or (status != 429 and _OVERFLOW.search(text)):
        return ContextOverflowError(
            "too_large", f"{message}; start a new thread, or check the model's window"
        )
    if "does not support tools" in text:
        message += "; choose a model that does, or give the agent no tools"
    elif 300 <= status < 400:
        message += "; redirects are not followed, so make the new address the endpoint"
    elif status in _HINTS:
        message += f"; {_HINTS[status]}"
    if status == 200 and (code := re.search(r'"(?:code|status)": ?"?([45]\d\d)\b', text)):
        status = int(code[1])
    passing = status in (408, 429) or status >= 500 or (status == 200 and not _LASTING.search(text))
    passing = passing and not _NO_CREDIT.search(text)
    return ModelError("unavailable", message, passing=passing, wait=_wait_in(headers or {}))
