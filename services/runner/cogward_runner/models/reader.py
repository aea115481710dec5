"""The one stream reader: server-sent events, JSON lines or one plain JSON body, cut at any byte."""

import json
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from cogward_boundaries.bulk import TOO_MANY_VALUES, has_too_many_values
from cogward_boundaries.redaction import redact_json
from cogward_proto.models import MAX_REPLY, MAX_REPLY_EVENT
from cogward_proto.run_events import Usage
from cogward_proto.tools import Json
from cogward_runner.models.failures import ModelError, failure, mended, quoted
from cogward_runner.models.fragments import Fragments

E = TypeVar("E")
_NOT_DATA = (b":", b"id:", b"retry:")


@dataclass(slots=True)
class Reply:
    text: str = ""
    calls: list[tuple[str, str]] = field(default_factory=list)  # A tool's name, and arguments as written.
    usage: Usage | None = None
    truncated: bool = False
    reasoning: Json | None = None


def usage_of(prompt: object, output: object, cached: object = 0, written: object = 0) -> Usage | None:
    """None unless the counts make sense. No prompt has no tokens, so zero is a server that did not count."""
    if not (type(prompt) is int and type(output) is int and 0 < prompt < 2**31 and 0 <= output < 2**31):
        return None
    read = min(cached, prompt) if type(cached) is int and cached > 0 else 0
    return Usage(
        prompt, output, read, min(written, prompt - read) if type(written) is int and written > 0 else 0
    )


def written_arguments(arguments: object) -> str:
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    return json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))


def _measured(data: bytes) -> bytes:
    """For what came in several pieces. One piece alone is too short to swell."""
    if has_too_many_values(data):
        raise ModelError("too_large", f"the model's reply has {TOO_MANY_VALUES}")
    return data


class Reader(Generic[E]):
    """A wire format gives the type of its events, and `take`, which sorts one into the fields here."""

    decoder: ClassVar[msgspec.json.Decoder[Any]]

    def __init__(self) -> None:
        self.fresh: list[str] = []  # Text not yet handed on.
        self.fragments = Fragments()
        self.usage: Usage | None = None
        self.size = 0  # It grows with all that the model makes, and not with keep-alives.
        self.truncated = False
        self.complete = False  # The model has finished.
        self.ended = False  # The server has nothing more to say.
        self._text: list[str] = []
        self._rest = bytearray()  # The start of a line.
        self._unread = bytearray()  # The lines so far of an event that takes several.
        self._after_return = False
        self._in_error = False
        self._odd = False  # Strings may hold surrogates.

    def take(self, event: E, data: bytes) -> None:
        raise NotImplementedError

    def reasoning(self) -> Json | None:
        raise NotImplementedError

    def feed(self, chunk: bytes) -> str:
        """The text that this chunk adds."""
        for line in self._lines(chunk):
            if line.startswith(b"data:"):
                self._data(line[5:])
            elif line:
                self._other(line)
            elif self._unread:
                self._end_event()
        text = self._new_text() if self.fresh else ""
        if self.size > MAX_REPLY or len(self._rest) + len(self._unread) > MAX_REPLY_EVENT:
            raise ModelError("too_large", "the model's reply is too long; set the agent's max_tokens")
        return text

    def close(self) -> str:
        """The stream is over. Returns the last of its text."""
        text = self.feed(b"\n\n\n") if self._rest or self._unread else ""
        if not self.complete:
            raise ModelError(
                "unavailable", "the model server's reply ended before it was whole", passing=True
            )
        if self.fresh:
            self._text.append("\ufffd")
            return f"{text}\ufffd"
        return text

    def reply(self) -> Reply:
        drafts = self.fragments.drafts
        calls = [(draft.name, "".join(draft.pieces) or "{}") for draft in drafts]
        if self.truncated and drafts and not drafts[-1].pieces:
            calls[-1] = (drafts[-1].name, "{")  # Cut off before its arguments, which is not the same as none.
        if (reasoning := self.reasoning()) is not None:
            reasoning = redact_json(json.loads(mended(json.dumps(reasoning, ensure_ascii=False))))
        if self._odd:
            calls = [(mended(name), mended(arguments)) for name, arguments in calls]
        return Reply("".join(self._text), calls, self.usage, self.truncated, reasoning)

    def _lines(self, chunk: bytes) -> list[bytes]:
        if self._after_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_return = chunk.endswith(b"\r")
        lines = chunk.splitlines()
        rest = lines.pop() if lines and not chunk.endswith((b"\n", b"\r")) else b""
        if self._rest and lines:
            lines[0] = _measured(bytes(self._rest) + lines[0])
            self._rest.clear()
        self._rest += rest
        return lines

    def _other(self, line: bytes) -> None:
        line = line.removeprefix(b"\xef\xbb\xbf")
        if line.startswith(b"event:"):
            self._in_error = line[6:].strip() == b"error"
        elif line.startswith(b"error:"):
            raise failure(line[6:])
        elif not line.startswith(_NOT_DATA):
            self._data(line.removeprefix(b"data:"))

    def _data(self, data: bytes) -> None:
        if self._unread or self._in_error:
            self._unread += data + b"\n"
        elif data.endswith(b"[DONE]") and data.strip() == b"[DONE]":
            self.ended = True
            self.complete = self.complete or bool(self.size or self.fresh)
        elif not self.ended:
            try:
                event = self.decoder.decode(data)
            except (ValueError, RecursionError):
                event = self._leniently(data)
                if event is None:
                    self._unread += b"" if data.strip() in (b"", b"null") else data + b"\n"
                    return
            self.take(event, data)

    def _end_event(self) -> None:
        data = _measured(bytes(self._unread))
        self._unread.clear()
        if self._in_error or ((event := self._leniently(data)) is None and b"error" in data):
            raise failure(data)
        if event is None:
            start = quoted(data[:65_536].decode(errors="replace"))[:200]
            message = f"the model server's reply was not understood; check its endpoint and kind: {start}"
            raise ModelError("unavailable", message, passing=data.lstrip().startswith(b"{"))
        self.take(event, data)

    def _leniently(self, data: bytes) -> E | None:
        """msgspec refuses half a surrogate pair, which servers send when a token ends inside an emoji."""
        try:
            event: E = msgspec.convert(json.loads(data.decode(errors="replace")), self.decoder.type)
        except (ValueError, RecursionError):
            return None
        self._odd = True
        return event

    def _new_text(self) -> str:
        text = "".join(self.fresh)
        self.fresh.clear()
        if self._odd:
            if "\ud800" <= text[-1] <= "\udbff":
                self.fresh.append(text[-1])
                text = text[:-1]
            text = mended(text)
        self.size += len(text)
        self._text.append(text)
        return text
