"""A Job's pod as a process, reached through the streams of an exec."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Any

import aiohttp

from cogward_executor.sandbox.interface import CHUNK, Channel, Process
from cogward_executor.sandbox.kubernetes.cluster import Cluster
from cogward_proto.errors import RefusedError
from cogward_proto.gears import MAX_GEAR_TIMEOUT

LIFETIME = 24 * 3600  # The cluster ends a Job after this, even if its executor never comes back.
_STDIN, _STDOUT, _STDERR, _STATUS, _RESIZE, _CLOSE = 0, 1, 2, 3, 4, 255
_CHANNELS: dict[int, Channel] = {_STDOUT: "stdout", _STDERR: "stderr"}
_HOPELESS = {
    "CreateContainerConfigError", "CreateContainerError", "ErrImageNeverPull", "ImagePullBackOff",
    "InvalidImageName",
}  # fmt: skip
_PING = 20  # Load balancers drop a silent connection.
_DYING = 10
_KILLED = 137


def jobs_in(namespace: str) -> str:
    return f"/apis/batch/v1/namespaces/{namespace}/jobs"


def _holdup(status: Any) -> str | None:
    """Why a pod is not running yet, or None if it is."""
    for container in status.get("containerStatuses", ()):
        if "running" in container["state"]:
            return None
        for phase, state in container["state"].items():
            why = ": ".join(filter(None, [state.get("reason"), state.get("message")]))
            if phase == "terminated" or state.get("reason") in _HOPELESS:
                raise RefusedError("conflict", f"the sandbox pod cannot start: {why}")
            return why
    if status["phase"] == "Failed":
        raise RefusedError("conflict", f"the sandbox pod cannot start: {status.get('message')}")
    return next((c["message"] for c in status.get("conditions", ()) if "message" in c), status["phase"])  # type: ignore[no-any-return]


def _exit_status(report: Any) -> int | None:
    causes = report.get("details", {}).get("causes", ())
    codes = [int(cause["message"]) for cause in causes if cause.get("reason") == "ExitCode"]
    return 0 if report["status"] == "Success" else next(iter(codes), None)


class Pod(Process):
    def __init__(self, cluster: Cluster, namespace: str, name: str) -> None:
        super().__init__()
        self._cluster, self._namespace, self._name = cluster, namespace, name
        self._output: asyncio.Queue[tuple[Channel, bytes] | None] = asyncio.Queue(8)
        self._stale = time.monotonic() + LIFETIME - MAX_GEAR_TIMEOUT
        self._tasks: list[asyncio.Task[None]] = []
        self._ended, self._read_all = asyncio.Event(), False
        self._status: int | None = None
        self.exits.push_async_callback(self._remove)

    async def begin(self, manifest: object, script: str, terminal: bool, seconds: float) -> None:
        await self._cluster.ask("POST", jobs_in(self._namespace), manifest)
        self._socket = await self._cluster.enter(
            await self._started(seconds), ["bash", "-c", script], terminal
        )
        self._tasks += map(asyncio.create_task, (self._receive(), self._ping()))

    async def _started(self, seconds: float) -> str:
        pods, deadline = f"/api/v1/namespaces/{self._namespace}/pods", time.monotonic() + seconds
        why: str | None = "no pod was made; `kubectl get events` says why"
        pause = 0.1
        while time.monotonic() < deadline:
            await asyncio.sleep(pause := min(1.1 * pause, 2))
            chosen = f"batch.kubernetes.io/job-name={self._name}"
            for pod in (await self._cluster.ask("GET", pods, labelSelector=chosen, resourceVersion="0"))[
                "items"
            ]:
                if (why := _holdup(pod["status"])) is None:
                    return f"{pods}/{pod['metadata']['name']}"
        raise RefusedError("conflict", f"the sandbox pod did not start in {seconds:g} s: {why}")

    async def _receive(self) -> None:
        async for message in self._socket:
            if message.type != aiohttp.WSMsgType.BINARY or len(message.data) < 2:
                continue
            if message.data[0] == _STATUS:
                self._status = _exit_status(report := json.loads(message.data[1:]))
                if self._status is None:
                    self.stopped_for = self.stopped_for or f"Kubernetes: {report.get('message')}"
            elif not self._closing:
                await self._output.put((_CHANNELS[message.data[0]], message.data[1:]))
        if self._status is None and not self._closing:
            self.stopped_for = self.stopped_for or "the connection to the sandbox pod was lost"
        self._ended.set()
        await self._output.put(None)

    async def _ping(self) -> None:
        """It expects no answer, which would not be read while output waits for its reader."""
        with suppress(aiohttp.ClientError, OSError):
            while True:
                await asyncio.sleep(_PING)
                await self._socket.ping()

    async def _remove(self) -> None:
        with suppress(RefusedError):  # If the API is away, the reaper finds it by its label.
            path = f"{jobs_in(self._namespace)}/{self._name}"
            await self._cluster.ask("DELETE", path, propagationPolicy="Background")
        if not self._tasks:
            return
        self._discard_output()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ended.wait(), _DYING)
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        self._ended.set()
        self._discard_output()
        self._output.put_nowait(None)
        await self._socket.close()

    def _discard_output(self) -> None:
        while not self._output.empty():
            self._output.get_nowait()

    @property
    def alive(self) -> bool:
        return not (self._closing or self._ended.is_set()) and time.monotonic() < self._stale

    async def read(self) -> tuple[Channel, bytes] | None:
        chunk = None if self._read_all else await self._output.get()
        self._read_all = chunk is None
        return chunk

    async def _send(self, channel: int, data: bytes) -> None:
        with suppress(aiohttp.ClientError, OSError):
            await self._socket.send_bytes(bytes([channel]) + data)

    async def write(self, data: bytes) -> None:
        for start in range(0, len(data), CHUNK):
            await self._send(_STDIN, data[start : start + CHUNK])

    def close_stdin(self) -> None:
        if not self._closing:
            self._tasks.append(asyncio.create_task(self._send(_CLOSE, bytes([_STDIN]))))

    async def resize(self, rows: int, columns: int) -> None:
        await self._send(_RESIZE, json.dumps({"Width": columns, "Height": rows}).encode())

    async def wait(self) -> int:
        await self._ended.wait()
        return _KILLED if self._status is None else self._status
