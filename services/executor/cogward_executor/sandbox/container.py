"""A Docker container as a process: the engine's attach stream, and the SDK off the event loop."""

import asyncio
import os
import socket
import struct
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import docker

from cogward_executor.sandbox.interface import CHUNK, Channel, Process
from cogward_proto.errors import RefusedError

T = TypeVar("T")
_THREADS = 8


class Engine:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS, "docker")
        self._api: docker.APIClient | None = None

    async def call(self, work: Callable[[Any], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, self._call, work)
        except docker.errors.NotFound as error:
            raise RefusedError("not_found", f"Docker: {error.explanation}") from None
        except docker.errors.APIError as error:
            raise RefusedError("conflict", f"Docker refused: {error.explanation}") from None
        except (docker.errors.DockerException, OSError):
            raise RefusedError("conflict", "no Docker engine answers; start it, or set DOCKER_HOST") from None

    def _call(self, work: Callable[[Any], T]) -> T:
        self._api = self._api or docker.from_env(timeout=30, max_pool_size=_THREADS).api
        return work(self._api)

    async def remove(self, container: str) -> None:
        await self.call(lambda api: api.remove_container(container, force=True, v=True))


def _attach(container: str, api: docker.APIClient) -> socket.socket:
    theirs: Any = api.attach_socket(container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
    ours = socket.socket(fileno=os.dup(theirs.fileno()))
    theirs._response.close()  # The SDK has no other way to let go of the connection.
    return ours


class Container(Process):
    def __init__(self, engine: Engine, id_: str, terminal: bool) -> None:
        super().__init__()
        self._engine, self._id, self._terminal = engine, id_, terminal
        self._removed = False
        self.exits.push_async_callback(self._remove)

    async def begin(self) -> None:
        """It attaches first, so no output is missed."""
        attached = await self._engine.call(partial(_attach, self._id))
        self._reader, self._writer = await asyncio.open_connection(sock=attached)
        self.exits.callback(self._writer.transport.abort)
        await self._engine.call(lambda api: api.start(self._id))

    async def _remove(self) -> None:
        self._removed = True
        with suppress(RefusedError):  # If the engine is away, the reaper finds it by its label.
            await self._engine.remove(self._id)

    @property
    def alive(self) -> bool:
        return not (self._removed or self._reader.at_eof() or self._writer.is_closing())

    async def read(self) -> tuple[Channel, bytes] | None:
        try:
            if self._terminal:
                return ("stdout", data) if (data := await self._reader.read(CHUNK)) else None
            stream, size = struct.unpack(">BxxxL", await self._reader.readexactly(8))
            return "stderr" if stream == 2 else "stdout", await self._reader.readexactly(size)
        except (asyncio.IncompleteReadError, OSError):
            return None

    async def write(self, data: bytes) -> None:
        if not self._writer.is_closing():
            with suppress(OSError, RuntimeError):
                self._writer.write(data)
                await self._writer.drain()

    def close_stdin(self) -> None:
        if not self._writer.is_closing():
            with suppress(OSError):
                self._writer.write_eof()

    async def resize(self, rows: int, columns: int) -> None:
        with suppress(RefusedError):  # It has ended.
            await self._engine.call(lambda api: api.resize(self._id, rows, columns))

    async def wait(self) -> int:
        """It asks again and again, since the engine's own wait would hold a thread for as long."""
        pause = 0.005
        while not self._removed:
            state = (await self._engine.call(lambda api: api.inspect_container(self._id)))["State"]
            if not state["Running"]:
                return int(state["ExitCode"])
            await asyncio.sleep(pause := min(2 * pause, 1))
        return 137
