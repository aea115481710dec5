"""The owner's side of a call: it runs once however often it is asked for, and its result is kept."""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from cogward_boundaries.redaction import redact, redact_json
from cogward_node.handlers import DECLARED
from cogward_node.node import Node
from cogward_proto import calls
from cogward_proto.callers import Caller
from cogward_proto.calls import Execution, Keys, Preview, Process, Progress, Result
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing, explained
from cogward_proto.tools import Json, Tool
from cogward_telemetry import metrics

A = TypeVar("A")
R = TypeVar("R")
log = logging.getLogger(__name__)

START_WITHIN = 30  # Seconds from a decision to its delivery.
_GRACE = 5  # A handler ends its work at the call's timeout. This much later, it is cancelled.
_KEEP_RESULT = 3600


@dataclass(frozen=True, slots=True)
class Call:
    node: Node
    caller: Caller
    execution: Execution


ToolHandler = Callable[[Call, A], Awaitable[R]]
_RUNS: dict[str, tuple[type, ToolHandler[Any, Result | str]]] = {}
_PREVIEWS: dict[str, tuple[type, ToolHandler[Any, Preview]]] = {}


def _declarer(table: dict[str, Any], name: str, kind: type) -> Callable[[Any], Any]:
    def declare(handler: Any) -> Any:
        table[name] = (kind, handler)
        return handler

    return declare


def runs(tool: Tool[A]) -> Callable[[ToolHandler[A, Result | str]], ToolHandler[A, Result | str]]:
    """Declare a tool's handler. A RefusedError becomes an error result; cancelling must stop its work."""
    return _declarer(_RUNS, tool.name, tool.arguments)


def runs_family(family: str) -> Callable[[ToolHandler[Json, Result]], ToolHandler[Json, Result]]:
    return _declarer(_RUNS, family, dict)


def previews(tool: Tool[A]) -> Callable[[ToolHandler[A, Preview]], ToolHandler[A, Preview]]:
    return _declarer(_PREVIEWS, tool.name, tool.arguments)


def _capped(text: str) -> str:
    data = redact(text).encode(errors="replace")
    if len(data) <= calls.MAX_OUTPUT + 1024:  # Room for the note of a handler that cuts its own output.
        return data.decode()
    kept = data[: calls.MAX_OUTPUT].decode(errors="ignore")
    return f"{kept}\n[cut: the output had {len(data):,} bytes; the limit is {calls.MAX_OUTPUT:,}]"


async def _carry_out(call: Call) -> Result:
    execution = call.execution
    kind, handler = _RUNS[execution.handler]
    try:
        async with asyncio.timeout(execution.timeout + _GRACE):
            result = await handler(call, msgspec.convert(execution.arguments, kind))
    except RefusedError as error:
        result = Result(error.message, "error")
    except msgspec.ValidationError as error:
        result = Result(explained(str(error)), "error")
    except TimeoutError:
        result = Result(f"stopped after {execution.timeout:g} s", "timeout")
    except Exception:
        log.exception("%s failed", execution.tool)
        result = Result("the tool failed inside Cogward; it may or may not have taken effect", "unknown")
    if isinstance(result, str):
        return Result(_capped(result))
    return msgspec.structs.replace(result, text=_capped(result.text), details=redact_json(result.details))


class HeldCalls:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._held: dict[str, asyncio.Task[Result]] = {}
        self._since: dict[str, tuple[float, str]] = {}
        self._lost: set[str] = set()  # Ran, but nobody collected the result in time.
        self._closed: set[str] = set()  # Never to run again; remembered while a start could still come.
        self._closing: deque[tuple[float, str]] = deque()
        self._draining = False

    async def start(self, caller: Caller, execution: Execution) -> Progress:
        key = execution.key
        fresh = key not in self._held and key not in self._closed and key not in self._lost
        timely = time.time() < execution.not_after < time.time() + 2 * START_WITHIN
        if fresh and timely and not self._draining and len(self._held) < calls.MAX_HELD_CALLS:
            self._held[key] = asyncio.create_task(_carry_out(Call(self._node, caller, execution)))
            self._since[key] = (time.monotonic(), execution.handler)
            await asyncio.sleep(0)  # A quick call is done after this, and needs no timer.
        return await self.collect(key)

    async def collect(self, key: str) -> Progress:
        if (task := self._held.get(key)) is None:
            if key in self._lost:
                return Progress("lost")
            self._close(key)
            return Progress("not_started")
        if not task.done():
            await asyncio.wait([task], timeout=calls.HOLD_SECONDS)
        if task.cancelled():
            return Progress("lost")
        return Progress("done", task.result()) if task.done() else Progress("running")

    def release(self, key: str) -> None:
        if task := self._held.pop(key, None):
            del self._since[key]
            task.cancel()
        self._lost.discard(key)
        self._close(key)

    def _close(self, key: str) -> None:
        if key not in self._closed:
            self._closed.add(key)
            self._closing.append((time.time() + 2 * START_WITHIN, key))

    def tidy(self) -> None:
        while self._closing and self._closing[0][0] < time.time():
            self._closed.remove(self._closing.popleft()[1])
        old = time.monotonic() - _KEEP_RESULT
        for key in [key for key, (since, _) in self._since.items() if since < old and self._held[key].done()]:
            del self._held[key], self._since[key]
            self._lost.add(key)

    async def drain(self, seconds: float) -> None:
        """Start nothing more, and wait for the runners to commit what is held."""
        self._draining = True
        deadline = time.monotonic() + seconds
        while self._held and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        for task in self._held.values():
            task.cancel()
        await asyncio.gather(*self._held.values(), return_exceptions=True)

    def running(self) -> Counter[str]:
        return Counter(self._since[key][1] for key, task in self._held.items() if not task.done())

    def hello(self) -> Process:
        if self._draining:
            raise RefusedError("unavailable", f"the {self._node.name} service is stopping")
        return Process(self._node.bus.process)


async def _hello(node: Node, _: Caller, __: Nothing) -> Process:
    return node.part(HeldCalls).hello()


async def _preview(node: Node, caller: Caller, execution: Execution) -> Preview:
    kind, handler = _PREVIEWS[execution.handler]
    return await handler(Call(node, caller, execution), msgspec.convert(execution.arguments, kind))


async def _start(node: Node, caller: Caller, execution: Execution) -> Progress:
    return await node.part(HeldCalls).start(caller, execution)


async def _collect(node: Node, _: Caller, asked: Keys) -> Progress:
    return await node.part(HeldCalls).collect(asked.keys[0])


async def _release(node: Node, _: Caller, asked: Keys) -> Nothing:
    for key in asked.keys:
        node.part(HeldCalls).release(key)
    return Nothing()


async def _tidy(node: Node) -> None:
    node.part(HeldCalls).tidy()


async def _count(node: Node) -> None:
    running = node.part(HeldCalls).running()
    for name, (_, handler) in _RUNS.items():
        if handler.__module__.startswith(f"cogward_{node.name}."):
            metrics.CALLS_RUNNING.labels(name).set(running[name])


for _owner in calls.OWNERS:
    DECLARED[_owner].periodic.append((5, _tidy))
    DECLARED[_owner].gauges.append(_count)
    DECLARED[_owner].handlers |= {
        calls.HELLO[_owner]: _hello,
        calls.PREVIEW[_owner]: _preview,
        calls.START[_owner]: _start,
        calls.COLLECT[_owner]: _collect,
        calls.RELEASE[_owner]: _release,
    }
