"""Cogward as users meet it: `cogward up` with default settings, through its HTTP API."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import aiohttp
import asyncpg
import psutil
from workloads import STORED_BYTES, Json, Subject

from cogward_settings.settings import Settings
from harness.server import Server

GEAR = "print(1)\n"
_DEFAULTS = {"sandbox": Settings().sandbox, "drain": Settings().drain}


class Install:
    def __init__(self, server: Server, http: aiohttp.ClientSession) -> None:
        self.server, self.http = server, http
        self.root = server.roots / "default"
        self._parked: dict[str, Json] = {}

    async def request(self, method: str, path: str, body: object = None) -> Any:
        async with self.http.request(method, f"/api/v1{path}", json=body) as response:
            assert response.ok, await response.text()
            return await response.json(content_type=None) if response.status != 204 else None

    async def run(self, text: str, thread: str = "", workspace: str = "default", wait: int = 300) -> Json:
        body = {"input": text} | ({"thread": thread} if thread else {})
        return await self.request("POST", f"/workspaces/{workspace}/runs?wait={wait}", body)

    async def turn(self, thread: str, text: str) -> str:
        run = await self.run(text, thread)
        if run["status"] == "waiting":
            (self._parked[thread],) = (await self.request("GET", f"/approvals?run_id={run['id']}"))["items"]
        assert run["status"] in ("succeeded", "waiting"), run
        return run["output"]

    async def approve(self, thread: str) -> str:
        approval = self._parked[thread]
        verdict = {"allow": True, "digest": approval["digest"]}
        await self.request("POST", f"/approvals/{approval['id']}/decision", verdict)
        return (await self.request("GET", f"/runs/{approval['run_id']}?wait=60"))["output"]

    async def add_gear(self) -> None:
        """`gear_one`, approved and granted."""
        made = await self.request(
            "POST", "/gears", {"name": "one", "description": "Prints.", "runtime": "python", "code": GEAR}
        )
        await self.request("POST", "/gears/one/approve", {"digest": made["digest"]})
        await self.request("POST", "/workspaces/default/gears", {"gear": "one"})

    async def sql(self, query: str) -> Any:
        db = await asyncpg.connect(self.server.database_url)
        try:
            return await db.fetchval(query)
        finally:
            await db.close()

    def processes(self) -> list[psutil.Process]:
        supervisor = psutil.Process(self.server.process.pid)
        return [supervisor, *supervisor.children(recursive=True)]

    def memory_mb(self, *, python_only: bool = True) -> float:
        """Proportional set size, so that pages which processes share count once."""
        total = 0
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                if not python_only or process.name().startswith("python"):
                    total += process.memory_full_info().pss
        return total / 2**20

    def cpu_ms(self) -> Json:
        used: Json = {}
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                name = process.name().rstrip("0123456789.").removesuffix("-server")
                used[name] = used.get(name, 0) + sum(process.cpu_times()[:4]) * 1000
        return used

    def subject(self) -> Subject:
        (self.root / "note.txt").write_text("lorem ipsum " * 16 + "the end\n")  # 200 bytes.
        ran = "select count(*) from log.events where type = 'call.finished.v1' and data->>'outcome' = 'ok'"
        return Subject(
            turn=self.turn,
            tool='tool=read_file args={"path":"note.txt"}',
            guarded='tool=write_file args={"path":"note.txt","content":"'
            + "lorem ipsum " * 16
            + 'the end\\n"}',
            stored_bytes=lambda: self.sql(STORED_BYTES),
            memory_mb=self.memory_mb,
            cpu_ms=self.cpu_ms,
            tool_runs=lambda: self.sql(ran),
            approve=self.approve,
        )


@asynccontextmanager
async def installed(model_url: str, config: Json | None = None, **options: Any) -> AsyncIterator[Install]:
    with tempfile.TemporaryDirectory(prefix="cogward-bench-") as folder:
        server = Server(Path(folder), SimpleNamespace(url=model_url), _DEFAULTS | (config or {}), **options)
        try:
            server.start()
            connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(total=None)
            async with aiohttp.ClientSession(
                server.url, headers=server.api.headers, connector=connector, timeout=timeout
            ) as http:
                yield Install(server, http)
        finally:
            await asyncio.to_thread(server.stop)
