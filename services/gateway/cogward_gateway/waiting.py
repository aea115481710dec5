"""Starting a run, and waiting until it ends or waits for a person."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from uuid import UUID

from cogward_log.database import PASSING_FAULTS
from cogward_node.handlers import on_start
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import new_id
from cogward_proto.runs import RUN_SETTLED, START_CALL, Run, RunRef, StartCall
from cogward_proto.tools import Json
from cogward_telemetry import tracing
from cogward_views import runs

_POLL = 1  # A hint can be lost.


class Waiters:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._hints: dict[UUID, set[asyncio.Event]] = {}
        self.closing = False

    def heard(self, news: RunRef) -> None:
        for hint in self._hints.get(news.run, ()):
            hint.set()

    def close(self) -> None:
        """The gateway is stopping: every waiting client gets the run as it stands."""
        self.closing = True
        for run in self._hints:
            self.heard(RunRef(run))

    async def wait(
        self, run: UUID, seconds: float, starting: Awaitable[object] | None = None, *, again: bool = False,
        to_end: bool = False,
    ) -> Run:  # fmt: skip
        """`starting` is awaited once the hint can no longer be missed. If `again`, the run may have ended long ago.

        With `to_end`, it goes on waiting while the run waits for a person.
        """
        deadline, hint = time.monotonic() + seconds, asyncio.Event()
        self._hints.setdefault(run, set()).add(hint)
        try:
            if starting:
                with tracing.run_span("gateway", "start_run", run, root=True):
                    await starting
                if not again:
                    await self._pause(hint, deadline)
            while True:
                last_look = time.monotonic() >= deadline or self.closing
                with suppress(*() if last_look else PASSING_FAULTS):
                    found = await runs.run(self._node.db, run)
                    if last_look or found.finished_at or (found.status == "waiting" and not to_end):
                        return found
                await self._pause(hint, deadline)
        finally:
            self._hints[run].discard(hint)
            if not self._hints[run]:
                del self._hints[run]

    async def _pause(self, hint: asyncio.Event, deadline: float) -> None:
        if (seconds := min(_POLL, deadline - time.monotonic())) > 0 and not self.closing:
            timer = asyncio.get_running_loop().call_later(seconds, hint.set)
            await hint.wait()
            timer.cancel()
            hint.clear()


@on_start(order=101)
async def listen(node: Node) -> None:
    waiters = node.part(Waiters)
    await node.bus.hear(RUN_SETTLED, "*", waiters.heard)
    node.exits.callback(waiters.close)


async def call_directly(
    node: Node, caller: Caller, tool: str, arguments: Json, *, wait: float = 60, attachment: bytes | None = None,
) -> Run:  # fmt: skip
    """A recorded call with no model. The run's output or error is the call's result."""
    command = StartCall(run=new_id(), tool=tool, arguments=arguments, attachment=attachment)
    return await node.part(Waiters).wait(command.run, wait, node.bus.ask(START_CALL, caller, command))


def output_of(run: Run) -> str:
    if run.status != "succeeded":
        raise RefusedError("conflict", run.error or f"this is still {run.status}; see run {run.id}")
    return run.output or ""
