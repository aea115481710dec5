"""Tells a gear's own output from what its loader sends after it."""

from cogward_executor.output import Output
from cogward_executor.sandbox import Process
from cogward_proto.errors import RefusedError
from cogward_proto.gears import MAX_GEAR_RETURN


class Marked:
    """A stream with a mark in it, which may arrive cut at any byte."""

    def __init__(self, mark: bytes) -> None:
        self.after: bytearray | None = None
        self.held = b""
        self._mark = mark

    def before(self, data: bytes) -> bytes:
        """The part of what has arrived that is sure to come before the mark."""
        if self.after is not None:
            self.after += data
            return b""
        data, found, rest = (self.held + data).partition(self._mark)
        start = data.rfind(self._mark[:1], -len(self._mark))
        if found or start < 0 or not self._mark.startswith(data[start:]):
            start = len(data)
        self.after, self.held = bytearray(rest) if found else None, data[start:]
        return data[:start]


async def collect(process: Process, mark: str, output: Output) -> bytes:
    """Passes the gear's output and exit status on, and returns the archive of its files, if any."""
    stdout, stderr = Marked(f"\0{mark}".encode()), Marked(f"\0{mark}".encode())
    while chunk := await process.read():
        stream = stdout if chunk[0] == "stdout" else stderr
        await output.add(chunk[0], stream.before(chunk[1]))
        if len(stream.after or b"") > MAX_GEAR_RETURN:
            raise RefusedError("too_large", f"nothing was written: its files pass {MAX_GEAR_RETURN:,} bytes")
        if stderr.after is not None and (stdout.after or b"")[3:4] == b"0":
            break  # No files follow, so the sandbox's own end is not worth waiting for.
    await output.add("stdout", stdout.held)
    await output.add("stderr", stderr.held)
    after = bytes(stdout.after or b"")
    output.status = int(after[:3]) if after[:3].isdigit() else await process.wait()
    return after[4:] if after[3:4] == b"1" else b""
