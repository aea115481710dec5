"""Workloads of Cogward's own features. Each takes the model's URL and returns its figures."""

import asyncio
import io
import os
import statistics
import subprocess
import sys
import tarfile
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import docker
from install import GEAR, installed
from scale import scale
from size import size
from soak import soak
from streams import streams
from workbench import workbench
from workloads import STEPS, Json, script, w2, w4, warm_up

from cogward_cli.embedded.children import free_port
from harness.api import eventually
from harness.model import ScriptedModel, call

_MARK = 'import time\nopen("marks", "a").write("x")\ntime.sleep(2 * (len(open("marks").read()) == 2))\n'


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
        subprocess.run([Path(sys.executable).with_name("cogward"), "--help"], check=True, capture_output=True)
        helps.append((time.perf_counter() - began) * 1000)
    return {"ready_s": statistics.median(ready), "idle_mb": memory, "help_ms": statistics.median(helps)}


async def _median_ms(work: Callable[[], Awaitable[object]], times: int) -> float:
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        await work()
        taken.append((time.perf_counter() - began) * 1000)
    return statistics.median(taken)


async def w5(model_url: str) -> Json:
    """kill -9 the services, and then a lone runner, in the second of three side effects."""
    figures: Json = {}
    for victim, flags in (("services", []), ("runner", ["--split"])):
        async with installed(model_url, flags=flags) as install:
            marks = install.root / "marks"
            (install.root / "mark.py").write_text(_MARK)
            await install.request(
                "PUT",
                "/policy",
                {
                    "text": "default_action: ALLOW",
                    "version": (await install.request("GET", "/policy"))["version"],
                },
            )
            run = await install.run(
                script(3, 'tool=execute_command args={"command":"python3 mark.py"}'), wait=0
            )
            eventually(lambda: marks.exists() and len(marks.read_text()) == 2)  # noqa: B023
            install.server.kill(victim)
            began = time.perf_counter()
            eventually(lambda: len(marks.read_text()) > 2, 60)  # noqa: B023
            figures[f"{victim}_resumed_after_s"] = time.perf_counter() - began
            done = install.server.api.wait(run)
            figures["resumes_by_itself"] = (
                figures.get("resumes_by_itself", True) and done["status"] == "succeeded"
            )
            figures["side_effects_of_3"] = max(figures.get("side_effects_of_3", 0), len(marks.read_text()))
    return figures


async def gear(model_url: str) -> Json:
    """A turn with one Python gear in each sandbox, and the same gear in a cold container.

    Docker is measured where an engine answers and has the image that COGWARD_BENCH_IMAGE names.
    """
    figures: Json = {}
    image = os.environ.get("COGWARD_BENCH_IMAGE")
    for kind in ("bubblewrap", "docker") if image else ("bubblewrap",):
        async with installed(
            model_url, {"sandbox": kind} | ({"sandboxes": {"image": image}} if image else {})
        ) as install:
            await install.add_gear()
            taken = []
            for _ in range(15):
                await asyncio.sleep(1)  # As a model's reply would take; the pool starts another container.
                taken.append(await _median_ms(partial(install.turn, "", script(1, "tool=gear_one")), 1))
            assert await install.subject().tool_runs() == len(taken)
            figures[f"{kind}_turn_ms"] = statistics.median(taken)
    if image:
        cold = figures["cold_container_ms"] = await _median_ms(
            lambda: asyncio.to_thread(_cold_container, image), 7
        )
        figures |= {
            f"{kind}_times_faster": cold / figures[f"{kind}_turn_ms"] for kind in ("bubblewrap", "docker")
        }
    return figures


def _cold_container(image: str) -> None:
    """Create, copy in, start, wait, read and remove, as Cogitorium does for each call."""
    code = io.BytesIO()
    with tarfile.open(fileobj=code, mode="w") as tar:
        entry = tarfile.TarInfo("gear.py")
        entry.size = len(GEAR)
        tar.addfile(entry, io.BytesIO(GEAR.encode()))
    with closing(docker.from_env()) as engine:
        container = engine.containers.create(
            image, ["python3", "/tmp/gear.py"], network_mode="none", cap_drop=["ALL"], user="65534:65534",
            security_opt=["no-new-privileges"], pids_limit=256, mem_limit="512m",
        )  # fmt: skip
        container.put_archive("/tmp", code.getvalue())
        container.start()
        container.wait()
        assert container.logs().strip() == b"1"
        container.remove()


async def delegations(_: str) -> Json:
    """Eight delegations in one reply, each of which takes its model one second."""
    with ScriptedModel() as model:
        async with installed(model.url) as install:
            await install.request("POST", "/workspaces/default/agents", {"name": "worker", "role": "Work."})
            await install.request(
                "POST", "/workspaces/default/wires", {"source": "orchestrator", "target": "worker"}
            )
            task = model.script(lambda _: time.sleep(1) or "Done.")
            prompt = model.script([call("delegate", agent="worker", task=task)] * 8)
            seconds = await _median_ms(partial(install.turn, "", prompt), 3) / 1000
        assert len(model.requests(task)) == 3 * 8
        model.shutdown()
    return {"eight_delegations_s": seconds}


async def documents(model_url: str) -> Json:
    """A step with 200 bound documents, against one whose role text is as long: both send the same bytes."""
    text = "lorem ipsum " * 16
    async with installed(model_url) as install:
        turn = script(STEPS, install.subject().tool)
        for name in ("bound", "plain"):
            await install.request(
                "POST", "/workspaces", {"name": name, "model": "scripted", "root": str(install.root)}
            )
        for n in range(200):
            await install.request("PUT", "/context/document", {"path": f"notes/{n}.md", "text": text})
            await install.request("POST", "/workspaces/bound/bindings", {"path": f"notes/{n}.md"})
        await install.request(
            "PATCH", "/workspaces/plain/agents/orchestrator", {"role": f"notes/100.md {text}" * 200}
        )
        taken: dict[str, list[float]] = {"bound": [], "plain": []}
        for _ in range(100):
            for name, times in taken.items():
                times.append(await _median_ms(partial(install.run, turn, workspace=name), 1))
        assert await install.subject().tool_runs() == 200 * STEPS
    bound, plain = map(statistics.median, taken.values())
    return {"bound_turn_ms": bound, "plain_turn_ms": plain, "added_percent": 100 * (bound / plain - 1)}


async def metrics(model_url: str) -> Json:
    """w2 with metrics collected and tracing off, against neither, in alternating rounds."""
    listening = {"telemetry": {"listen": f"127.0.0.1:{free_port()}"}}
    async with installed(model_url) as bare, installed(model_url, listening) as counted:
        rates: list[list[float]] = [[], []]
        for _ in range(7):
            for install, taken in zip((bare, counted), rates, strict=True):
                taken.append((await w2(install.subject(), 2))["steps_per_s"])
    off, on = map(statistics.median, rates)
    return {"off_steps_per_s": off, "on_steps_per_s": on, "cost_percent": 100 * (1 - on / off)}


async def parked(model_url: str) -> Json:
    """w4 with 10,000 approvals."""
    async with installed(model_url) as install:
        await warm_up(install.subject())
        return await w4(install.subject(), 10_000)


FEATURES = {
    "w5": w5, "start": start, "gear": gear, "delegations": delegations, "documents": documents, "metrics": metrics,
    "parked": parked, "streams": streams, "size": size, "scale": scale, "soak": soak, "workbench": workbench,
}  # fmt: skip
