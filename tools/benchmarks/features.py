"""Workloads of Cogward's own features. Each takes the model's URL and returns its figures."""

import asyncio
import statistics
import subprocess
import sys
import time
from pathlib import Path

from install import installed
from workloads import Json


async def start(model_url: str) -> Json:
    """How long `cogward up` takes on a warm data folder, its idle memory, and `cogward --help`."""
    async with installed(model_url) as install:
        ready = []
        for _ in range(3):
            install.server.stop()
            began = time.perf_counter()
            install.server.start()
            ready.append(time.perf_counter() - began)
        await asyncio.sleep(5)
        memory = install.memory_mb(python_only=False)
    helps = []
    for _ in range(9):
        began = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("cogward"), "--help"], check=True, capture_output=True)  # noqa: ASYNC221
        helps.append((time.perf_counter() - began) * 1000)
    return {"ready_s": statistics.median(ready), "idle_mb": memory, "help_ms": statistics.median(helps)}


FEATURES = {"start": start}
