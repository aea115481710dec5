"""How many live streams hold 20 tokens a second each, with under 50 ms added at p99."""

import asyncio
import json
import time

from install import Install, installed
from workloads import Json, spread

_TOKENS = 200
_RAMP = 3  # Seconds over which the streams start.


async def _watch(install: Install, delay: float, window: tuple[float, float], added: list[float]) -> None:
    await asyncio.sleep(delay)
    run = await install.run(f"tokens={_TOKENS} token_ms=50 stamp=1", wait=0)
    async with install.http.ws_connect(f"/api/v1/runs/{run['id']}/stream") as socket:
        async for message in socket:
            frame, now = json.loads(message.data), time.time()
            if frame["type"] == "text" and window[0] < now < window[1] and not frame["reset"]:
                added.extend((now - float(stamp)) * 1000 for stamp in frame["text"].split())


async def _load(install: Install, count: int) -> Json:
    """From the model's write to the client's read, while all the streams are running."""
    added: list[float] = []
    window = (time.time() + _RAMP + 1, time.time() + _TOKENS * 0.05 - 1)
    await asyncio.gather(*(_watch(install, n * _RAMP / count, window, added) for n in range(count)))
    return spread(added) | {"tokens_per_s": len(added) / (window[1] - window[0])}


async def streams(model_url: str) -> Json:
    async with installed(model_url) as install:
        figures = {f"at_500_{name}": value for name, value in (await _load(install, 500)).items()}
        held = figures["at_500_p99_ms"] < 50
        most = 500 if held else 0
        for count in (600, 700, 800) if held else (400, 300, 200, 100):
            holds = (await _load(install, count))["p99_ms"] < 50
            most = max(most, count * holds)
            if holds != held:
                break
        return figures | {"most_that_hold": most}
