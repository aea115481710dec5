"""The workloads that Cogward and its peers share. Each takes a Subject and returns its figures."""

import asyncio
import gc
import math
import statistics
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
STEPS = 8
TOKENS = 50


@dataclass
class Subject:
    """`turn` takes a conversation's name, or "" for a new one, and a message; it returns the answer."""

    turn: Callable[[str, str], Awaitable[str]]
    tool: str  # The script's words for a call that runs at once,
    guarded: str  # and for one that waits for a person.
    stored_bytes: Callable[[], Awaitable[int]]
    memory_mb: Callable[[], float]
    cpu_ms: Callable[[], Json]
    tool_runs: Callable[[], Awaitable[int]]
    approve: Callable[[str], Awaitable[str]] | None = None


def script(steps: int, tool: str) -> str:
    return f"steps={steps} {tool} tokens={TOKENS}"


def check(answer: str, seen: int) -> None:
    """Fail unless the answer is whole and the model was sent the whole history."""
    words = answer.split()
    if len(words) != TOKENS or words[0] != f"seen={seen}":
        raise AssertionError(f"expected seen={seen} and {TOKENS} words, got {answer[:200]!r}")


async def timed_turn(subject: Subject, name: str = "", steps: int = STEPS, earlier: int = 0) -> float:
    start = time.perf_counter()
    answer = await subject.turn(name, script(steps, subject.tool))
    check(answer, earlier * (2 * steps + 2) + 2 * steps + 1)
    return (time.perf_counter() - start) * 1000


def spread(ms: list[float]) -> Json:
    return {"p50_ms": statistics.median(ms), "p99_ms": sorted(ms)[math.ceil(len(ms) * 0.99) - 1]}


def _cpu_per_step(subject: Subject, before: Json, steps: int) -> Json:
    return {
        f"{name}_cpu_ms_per_step": (ms - before.get(name, 0)) / steps for name, ms in subject.cpu_ms().items()
    }


async def warm_up(subject: Subject) -> None:
    for _ in range(3):
        await timed_turn(subject)
    gc.collect()
    gc.freeze()


async def w1(subject: Subject, turns: int = 30) -> Json:
    """Latency: one fresh conversation at a time."""
    cpu = subject.cpu_ms()
    ms = [await timed_turn(subject) for _ in range(turns)]
    return spread(ms) | _cpu_per_step(subject, cpu, turns * STEPS)


async def w2(subject: Subject, seconds: float = 4) -> Json:
    """Throughput: 64 clients, each starting fresh conversations in a row for some seconds."""

    async def client(until: float) -> list[float]:
        ms = [await timed_turn(subject)]
        while time.perf_counter() < until:
            ms.append(await timed_turn(subject))
        return ms

    await asyncio.gather(*(client(0) for _ in range(64)))  # Fills the connection pools.
    ran, cpu, start = await subject.tool_runs(), subject.cpu_ms(), time.perf_counter()
    ms = [one for some in await asyncio.gather(*(client(start + seconds) for _ in range(64))) for one in some]
    steps = len(ms) * STEPS
    figures = {"steps_per_s": steps / (time.perf_counter() - start)} | _cpu_per_step(subject, cpu, steps)
    assert await subject.tool_runs() - ran == steps
    return figures | spread(ms)


async def w3(subject: Subject, turns: int = 100) -> Json:
    """One long conversation, with the whole history sent on every request."""
    before, name, ms, half = await subject.stored_bytes(), uuid.uuid4().hex, [], 0
    for n in range(turns):
        ms.append(await timed_turn(subject, name, steps=2, earlier=n))
        if n + 1 == turns // 2:
            half = await subject.stored_bytes() - before
    stored = await subject.stored_bytes() - before
    figures = {"turn_1_ms": ms[0], "turn_100_ms": statistics.median(ms[-5:])}
    return figures | {"stored_bytes": stored, "growth_when_turns_double": stored / half}


async def w4(subject: Subject, count: int = 1000) -> Json:
    """Park conversations on an approval, resume some, then approve some twice at once."""
    assert subject.approve
    names = [uuid.uuid4().hex for _ in range(count)]
    memory = subject.memory_mb()
    for name in names:
        await subject.turn(name, script(1, subject.guarded))
    gc.collect()
    figures: Json = {"parked": count, "added_mb": subject.memory_mb() - memory}
    ms = []
    for name in names[:100]:
        start = time.perf_counter()
        check(await subject.approve(name), 3)
        ms.append((time.perf_counter() - start) * 1000)
    ran = await subject.tool_runs()
    for name in names[-20:]:
        await asyncio.gather(subject.approve(name), subject.approve(name), return_exceptions=True)
    return figures | {
        "resume_ms": statistics.median(ms),
        "runs_when_approved_twice": (await subject.tool_runs() - ran) / 20,
    }


SHARED = {"w1": w1, "w2": w2, "w3": w3, "w4": w4}
STORED_BYTES = "select coalesce(sum(pg_total_relation_size(relid)), 0)::bigint from pg_stat_user_tables"
