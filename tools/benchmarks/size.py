"""A log of a million events: w1 on it, and the time and memory of the work that reads all of it."""

import asyncio
import os
import statistics
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
from filling import fill
from install import Install, installed
from workloads import Json, w1, warm_up

from harness.server import COGWARD


async def _command(
    install: Install, *arguments: object, output: Path | str = os.devnull
) -> tuple[float, float]:
    """Its seconds, and the peak memory in MB of the command and the services together."""
    server, began, peak = install.server, time.perf_counter(), 0.0
    local = ["--data", server.data, "--config", server.config]
    services = psutil.Process(server.pid("services"))
    with (
        Path(output).open("wb") as out,
        subprocess.Popen([*COGWARD, *arguments, *local], env=server.env, stdout=out) as process,
    ):
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, (services.memory_info().rss + psutil.Process(process.pid).memory_info().rss) / 2**20
                )
            await asyncio.sleep(0.05)
    assert process.returncode == 0, arguments
    return time.perf_counter() - began, peak


async def _whole_log(install: Install, label: str) -> Json:
    export, draft, figures = install.server.folder / "export.jsonl", install.server.folder / "draft.yaml", {}
    draft.write_text("default_action: PROMPT\n")
    for name, arguments, output in (
        ("verify", ["audit", "verify"], os.devnull),
        ("export", ["audit", "export"], export),
        ("verify_file", ["audit", "verify", export], os.devnull),
        ("simulate", ["policy", "simulate", draft], os.devnull),
        ("rebuild", ["rebuild"], os.devnull),
    ):
        figures[f"{name}_{label}_s"], figures[f"{name}_{label}_mb"] = await _command(
            install, *arguments, output=output
        )
    return figures | {f"calls_{label}": await install.subject().tool_runs()}


async def size(model_url: str) -> Json:
    async with installed(model_url) as large, installed(model_url) as empty:
        await fill(large, 500_000)
        figures = await _whole_log(large, "500k")
        await fill(large, 500_000)
        figures |= await _whole_log(large, "1m")
        await large.sql("checkpoint")
        taken: list[list[float]] = [[], []]
        for _ in range(7):
            for install, times in zip((empty, large), taken, strict=True):
                await warm_up(install.subject())
                times.append((await w1(install.subject()))["p50_ms"])
    before, after = map(statistics.median, taken)
    return figures | {
        "w1_empty_ms": before,
        "w1_1m_ms": after,
        "w1_added_percent": 100 * (after / before - 1),
    }
