"""What a command or gear writes: kept up to a cap, and streamed to whoever watches."""

import asyncio
import codecs
import time
from collections.abc import Awaitable, Callable

from cogward_boundaries.redaction import redact
from cogward_executor.sandbox.interface import Channel, Process
from cogward_node.calls import Call
from cogward_proto.calls import MAX_OUTPUT, Outcome, Result
from cogward_proto.commands import MAX_FLOOD, MAX_STDERR
from cogward_proto.errors import RefusedError
from cogward_proto.runs import LIVE, Live
from cogward_proto.tools import Json

_KEPT: dict[Channel, int] = {"stdout": MAX_OUTPUT, "stderr": MAX_STDERR}
_MEANINGS = {
    127: ": no such program; the sandbox has the system's, and those under sandboxes.programs in config.yaml",
    137: ": killed, most likely at the memory ceiling",
}


class Output:
    def __init__(self, call: Call) -> None:
        self.status: int | None = None
        self.problem: str | None = None
        self._call, self._elapsed_ms = call, 0
        self._outcome: Outcome = "ok"
        self._kept: dict[Channel, bytearray] = {channel: bytearray() for channel in _KEPT}
        self._sizes = dict.fromkeys(_KEPT, 0)
        self._decoders = {channel: codecs.getincrementaldecoder("utf-8")("replace") for channel in _KEPT}

    async def add(self, channel: Channel, data: bytes) -> None:
        self._sizes[channel] += len(data)
        if kept := data[: _KEPT[channel] - len(self._kept[channel])]:
            self._kept[channel] += kept
            await self._stream(channel, self._decoders[channel].decode(kept))
        if sum(self._sizes.values()) > MAX_FLOOD:
            raise RefusedError("too_large", f"stopped for writing more than {MAX_FLOOD:,} bytes of output")

    async def _stream(self, channel: Channel, text: str) -> None:
        caller = self._call.caller
        if text and (tree := caller.run):
            live = Live(tree, caller.call, channel, text=redact(text))
            await self._call.node.bus.tell(LIVE, f"{caller.here}.{tree}", live)

    async def within_limits(self, work: Callable[[], Awaitable[None]], seconds: float) -> None:
        began = time.monotonic()
        try:
            async with asyncio.timeout(seconds) as self._deadline:
                await work()
        except TimeoutError:
            self._outcome, self.problem = "timeout", f"stopped after {seconds:g} s, with all that it started"
        except RefusedError as error:
            self.problem = error.message
        self._elapsed_ms = round((time.monotonic() - began) * 1000)

    async def uncounted(self, starting: Awaitable[Process]) -> Process:
        """A pod takes seconds to start. That has a deadline of its own, and is not the job's time."""
        now = asyncio.get_running_loop().time
        left = (self._deadline.when() or 0) - now()
        self._deadline.reschedule(None)
        try:
            return await starting
        finally:
            self._deadline.reschedule(now() + left)

    def _text(self, channel: Channel, room: int) -> str:
        kept, size = self._kept[channel][:room], self._sizes[channel]
        note = f"\n[cut: {channel} had {size:,} bytes; {len(kept):,} are kept]" if size > len(kept) else ""
        return kept.decode(errors="replace") + note

    def result(self, *, stderr_always: bool, details: Json | None = None) -> Result:
        """The model gets stdout, and whatever else it needs to understand a failure."""
        problem = self.problem or _meaning(self.status)
        stderr = self._text("stderr", MAX_STDERR)
        shown = stderr if problem or stderr_always else ""
        stdout = self._text("stdout", MAX_OUTPUT - len(shown.encode()))
        parts = (stdout, shown and f"[stderr]\n{shown}", problem and f"[{problem}]")
        text = "".join(part if part.endswith("\n") else f"{part}\n" for part in parts if part)
        record = {
            "exit_status": self.status,
            "stdout": stdout,
            "stderr": stderr,
            "elapsed_ms": self._elapsed_ms,
        }
        outcome = "error" if problem and self._outcome == "ok" else self._outcome
        return Result(text if problem or shown else stdout, outcome, record | (details or {}))


def _meaning(status: int | None) -> str | None:
    return f"exit status {status}{_MEANINGS.get(status, '')}" if status else None
