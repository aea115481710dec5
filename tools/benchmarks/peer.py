"""What the peers' drivers share. Each runs in an environment of its own, and prints one JSON line."""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import psycopg
import uvloop
from workloads import SHARED, STORED_BYTES, Json, Subject, script, warm_up

os.environ.update(  # No peer may send telemetry, traces or version checks.
    AGNO_TELEMETRY="false",
    DO_NOT_TRACK="1",
    LANGCHAIN_TRACING_V2="false",
    LANGSMITH_TRACING="false",
    OTEL_SDK_DISABLED="true",
)

Options = argparse.Namespace
POOL = 16
_LOOKUP = 'tool=lookup args={"key":"a"}'
_runs: list[str] = []


@dataclass
class Peer:
    turn: Callable[[str, str], Awaitable[str]]
    resume: Callable[[str], Awaitable[str]]  # Continue a crashed turn.
    approve: Callable[[str], Awaitable[str]] | None = None


Opener = Callable[[Options], AbstractAsyncContextManager[Peer]]


def _effects() -> int:
    return len(Path(os.environ["BENCH_EFFECTS"]).read_text())


async def lookup(key: str) -> str:
    """Look up a key."""
    _runs.append(key)
    if name := os.environ.get("BENCH_EFFECTS"):  # For w5: leave a mark, and hang in the second call.
        Path(name).write_text("x" * (_effects() + 1))
        if _effects() == 2:
            await asyncio.sleep(60)
    return f"{key}:{uuid.uuid4().hex} " + "lorem ipsum " * 14


def openai_client(opts: Options) -> Any:
    import openai  # noqa: PLC0415

    return openai.AsyncOpenAI(
        base_url=opts.model_url, api_key="-", max_retries=0, http_client=openai.DefaultAioHttpClient()
    )


def _subject(peer: Peer, dsn: str) -> Subject:
    async def stored_bytes() -> int:
        async with await psycopg.AsyncConnection.connect(dsn) as db:
            return (await (await db.execute(STORED_BYTES)).fetchall())[0][0]

    async def tool_runs() -> int:
        return len(_runs)

    return Subject(
        turn=lambda name, text: peer.turn(name or uuid.uuid4().hex, text),
        tool=_LOOKUP,
        guarded=_LOOKUP.replace("lookup", "guarded"),
        stored_bytes=stored_bytes,
        memory_mb=lambda: psutil.Process().memory_info().rss / 2**20,
        cpu_ms=lambda: {"python": time.process_time() * 1000},
        tool_runs=tool_runs,
        approve=peer.approve,
    )


async def _run(open_peer: Opener, opts: Options) -> Json:
    async with open_peer(opts) as peer:
        if opts.phase == "crash":
            return {"answer": await peer.turn("crash", script(3, _LOOKUP))}
        if opts.phase == "restart":
            await asyncio.sleep(8)
            by_itself = _effects() > 2
            await asyncio.gather(peer.resume("crash"), return_exceptions=True)
            return {"resumes_by_itself": by_itself, "side_effects_of_3": _effects()}
        subject = _subject(peer, opts.dsn)
        await warm_up(subject)
        return await SHARED[opts.workload](subject)


def _w5() -> Json:
    """kill -9 a worker in the second of three tool calls, then start another."""
    command = [sys.executable, *sys.argv, "--phase"]
    with tempfile.NamedTemporaryFile() as marks:
        os.environ["BENCH_EFFECTS"] = marks.name
        with subprocess.Popen([*command, "crash"]) as worker:
            while _effects() < 2 and worker.poll() is None:
                time.sleep(0.05)
            time.sleep(0.5)
            worker.kill()
        return json.loads(subprocess.check_output([*command, "restart"], timeout=120).splitlines()[-1])


def main(open_peer: Opener) -> None:
    parser = argparse.ArgumentParser()
    for name in ("workload", "model_url", "dsn", "--phase"):
        parser.add_argument(name)
    opts = parser.parse_args()
    print(
        json.dumps(_w5() if opts.workload == "w5" and not opts.phase else uvloop.run(_run(open_peer, opts)))
    )
