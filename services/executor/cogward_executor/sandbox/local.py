"""A child of the executor, on pipes or a pseudo-terminal."""

import asyncio
import fcntl
import os
import signal
import struct
import termios
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cogward_executor.sandbox.interface import CHUNK, Channel, Process
from cogward_proto.errors import RefusedError


class Child(Process):
    """Its output ends when the program does, even if something that it left behind holds the pipes."""

    pid: int

    def __init__(self) -> None:
        super().__init__()
        self._stdin: int | None = None
        self._outputs: dict[int, Channel] = {}
        self._readable, self._writable = asyncio.Event(), asyncio.Event()
        self._writing = asyncio.Lock()
        self._after_exit = 64  # Reads: more than the pipes hold, yet a bound on a writer that escaped.

    async def spawn(
        self, argv: Sequence[str], env: Mapping[str, str], terminal: tuple[int, int] | None,
        *, cwd: Path | str = "/", pass_fds: Sequence[int] = (),
    ) -> None:  # fmt: skip
        theirs = self._open_terminal() if terminal else self._open_pipes()
        self.exits.callback(self._close_streams)
        try:
            if terminal:
                await self.resize(*terminal)
            child = await asyncio.create_subprocess_exec(
                *argv, stdin=theirs[0], stdout=theirs[1], stderr=theirs[2], env=env, cwd=cwd,
                pass_fds=pass_fds, start_new_session=True,
            )  # fmt: skip
        except OSError as error:
            raise RefusedError("not_found", f"cannot start {argv[0][:200]}: {error.strerror}") from None
        finally:
            for descriptor in set(theirs):
                os.close(descriptor)
        self.pid, self._exit = child.pid, asyncio.create_task(self._outlive(child))
        self.exits.push_async_callback(self._kill)

    def _open_pipes(self) -> tuple[int, int, int]:
        (their_in, our_in), (our_out, their_out), (our_err, their_err) = os.pipe(), os.pipe(), os.pipe()
        self._keep(our_in, {our_out: "stdout", our_err: "stderr"})
        return their_in, their_out, their_err

    def _open_terminal(self) -> tuple[int, int, int]:
        ours, theirs = os.openpty()
        self._keep(os.dup(ours), {ours: "stdout"})
        return theirs, theirs, theirs

    def _keep(self, stdin: int, outputs: dict[int, Channel]) -> None:
        self._stdin, self._outputs = stdin, outputs
        for descriptor in (stdin, *outputs):
            os.set_blocking(descriptor, False)

    async def _outlive(self, child: asyncio.subprocess.Process) -> int:
        status = await child.wait()
        self._kill_group()
        self._readable.set()
        self._writable.set()
        return status if status >= 0 else 128 - status

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)

    async def _kill(self) -> None:
        if self.alive:
            self._kill_group()
        await self._exit

    def _close_streams(self) -> None:
        self.close_stdin()
        for descriptor in list(self._outputs):
            self._close_output(descriptor)

    def _close_output(self, descriptor: int) -> None:
        asyncio.get_running_loop().remove_reader(descriptor)
        del self._outputs[descriptor]
        os.close(descriptor)

    @property
    def alive(self) -> bool:
        return not self._exit.done()

    async def read(self) -> tuple[Channel, bytes] | None:
        while self.alive:
            if chunk := self._take(await self._ready()):
                return chunk
        self._after_exit -= 1
        return self._take(list(self._outputs)) if self._after_exit > 0 else None

    async def _ready(self) -> list[int]:
        loop = asyncio.get_running_loop()
        ready: list[int] = []

        def note(descriptor: int) -> None:
            ready.append(descriptor)
            self._readable.set()

        self._readable.clear()
        for descriptor in self._outputs:
            loop.add_reader(descriptor, note, descriptor)
        try:
            await self._readable.wait()
        finally:
            for descriptor in self._outputs:
                loop.remove_reader(descriptor)
        return ready

    def _take(self, descriptors: list[int]) -> tuple[Channel, bytes] | None:
        for descriptor in filter(self._outputs.__contains__, descriptors):
            try:
                data = os.read(descriptor, CHUNK)
            except BlockingIOError:
                continue
            except OSError:  # How a pseudo-terminal says that it has ended.
                data = b""
            if data:
                self._outputs[descriptor] = self._outputs.pop(descriptor)  # The other goes first next time.
                return self._outputs[descriptor], data
            self._close_output(descriptor)
        return None

    async def write(self, data: bytes) -> None:
        rest = memoryview(data)
        async with self._writing:
            while rest and self._stdin is not None and self.alive:
                try:
                    rest = rest[os.write(self._stdin, rest) :]
                except BlockingIOError:
                    await self._room(self._stdin)
                except OSError:
                    return

    async def _room(self, stdin: int) -> None:
        self._writable.clear()
        asyncio.get_running_loop().add_writer(stdin, self._writable.set)
        try:
            await self._writable.wait()
        finally:
            if self._stdin is not None:
                asyncio.get_running_loop().remove_writer(stdin)

    def close_stdin(self) -> None:
        if self._stdin is not None:
            asyncio.get_running_loop().remove_writer(self._stdin)
            os.close(self._stdin)
            self._stdin = None
            self._writable.set()

    async def resize(self, rows: int, columns: int) -> None:
        if self._stdin is not None:
            fcntl.ioctl(self._stdin, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    async def wait(self) -> int:
        return await asyncio.shield(self._exit)
