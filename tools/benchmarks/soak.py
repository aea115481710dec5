"""An hour of light, mixed work: do memory, descriptors and processes stay flat?"""

import asyncio
import os
import statistics
import time
import uuid

import psutil
from install import Install, installed
from workloads import Json, script, timed_turn


async def _round(install: Install) -> None:
    subject, name = install.subject(), uuid.uuid4().hex
    await timed_turn(subject)
    await install.turn(name, script(1, subject.guarded))
    await install.approve(name)
    await install.turn("", script(1, "tool=gear_one"))
    run = await install.run("tokens=10 token_ms=10", wait=0)
    async with install.http.ws_connect(f"/api/v1/runs/{run['id']}/stream") as socket:
        async for _ in socket:
            pass
    await install.request("DELETE", f"/threads/{run['thread_id']}")
    cancelled = await install.run("delay_ms=500", wait=0)
    await install.request("POST", f"/runs/{cancelled['id']}/cancel")


async def soak(model_url: str) -> Json:
    """Medians over the second and the last sixth of the time. COGWARD_BENCH_MINUTES shortens it."""
    until, samples = time.monotonic() + 60 * float(os.environ.get("COGWARD_BENCH_MINUTES", "60")), []
    async with installed(model_url) as install:
        await install.add_gear()
        services = psutil.Process(install.server.pid("services"))
        while time.monotonic() < until:
            await _round(install)
            await asyncio.sleep(2)
            samples.append((services.memory_info().rss / 2**20, services.num_fds(), len(install.processes())))
    sixth, figures = len(samples) // 6, {"rounds": len(samples)}
    for label, some in (("early", samples[sixth : 2 * sixth]), ("late", samples[-sixth:])):
        for name, values in zip(("mb", "descriptors", "processes"), zip(*some, strict=True), strict=True):
            figures[f"{label}_{name}"] = float(statistics.median(values))
    return figures
