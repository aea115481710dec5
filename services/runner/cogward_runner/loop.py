"""The agent loop.

All pending work is derived from the tree's events, so a fresh run, a run that a person has answered
and a run whose runner was killed all go on in the same way.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterator
from functools import partial
from typing import Any, Protocol

from cogward_log.database import PASSING_FAULTS
from cogward_proto.errors import RefusedError
from cogward_proto.run_events import (
    CallFinished,
    CallRequested,
    ModelReplied,
    Output,
    RunEvent,
    RunParked,
    RunReleased,
)
from cogward_runner.lease import Lease, LeaseLostError
from cogward_runner.thinking import Thinker
from cogward_views.trees import OpenCall, OpenRun

log = logging.getLogger(__name__)
Job = Callable[[], Coroutine[Any, Any, None]]
_Keyed = tuple[object, OpenRun, Job]


class Tools(Protocol):
    """What becomes of a model's calls. The loop has no other way to policy or to a tool's owner."""

    async def take(self, run: OpenRun, step: list[RunEvent], calls: list[CallRequested]) -> None:
        """Commit a step together with its calls."""

    def pending(self, run: OpenRun) -> Iterator[_Keyed]:
        """The jobs that a run's open calls need."""

    async def stop_revoked(self) -> None: ...

    def elapsed(self, call: OpenCall) -> int: ...


class Loop:
    def __init__(self, lease: Lease, thinker: Thinker, tools: Tools) -> None:
        self.lease = lease
        self.tree = lease.tree
        self.thinker = thinker
        self._tools = tools
        self._jobs: dict[object, tuple[OpenRun, asyncio.Task[None]]] = {}
        self._moved = asyncio.Event()
        self._error: Exception | None = None
        self._behind = False
        self._leaving = False
        # The revision under which the open calls were last found allowed. A resumed tree's is unknown.
        self._checked = 0 if self.tree.root.calls else lease.revision

    async def drive(self) -> None:
        """Work until the tree ends, waits for a person, or is no longer ours."""
        try:
            while self._ours():
                self._start(self._wanted())
                if self._jobs:
                    await self._moved.wait()
                    self._moved.clear()
                elif self._leaving:
                    await self.lease.commit([RunReleased()])
                else:
                    await self.lease.commit([RunParked()], still=lambda: not any(self._pending()))
                if self._error:
                    raise self._error
        except LeaseLostError:
            pass
        except Exception:
            log.exception("run %s failed", self.tree.id)
            self._cancel_jobs()
            await self.lease.commit_derived(
                lambda: self.tree.finishing("failed", "Cogward failed; see its log")
            )
        finally:
            self._cancel_jobs()

    def _pending(self) -> Iterator[_Keyed]:
        """Each job that the tree calls for now, under a key that keeps it from running twice."""
        for run in self.tree.runs.values():
            if run.calls:
                yield from self._tools.pending(run)
            elif isinstance(run.last, ModelReplied) or not (run.parent or self.tree.root_has_model):
                yield run, run, partial(self._conclude, run)
            else:
                yield run, run, partial(self._think, run)

    async def _think(self, run: OpenRun) -> None:
        notes, reply, requests = await self.thinker.think(run)
        if requests:
            await self._tools.take(run, [*notes, reply], requests)
        else:
            await self._commit(run, [*notes, reply, *self._concluding(run, reply)])

    async def _conclude(self, run: OpenRun) -> None:
        assert run.last
        await self._commit(run, self._concluding(run, run.last))

    def _concluding(self, run: OpenRun, last: ModelReplied | CallFinished) -> list[RunEvent]:
        text = last.content.text if last.content else ""
        if isinstance(last, CallFinished):
            return self._ending(run, text, ok=last.outcome == "ok")
        if last.truncated:
            cut = (
                "the answer was cut off at the output limit; raise max_tokens or the budget, or ask for less"
            )
            return self._ending(run, cut, ok=False)
        return self._ending(run, text, ok=True)

    def _ending(self, run: OpenRun, text: str, *, ok: bool) -> list[RunEvent]:
        """The root's end is the tree's. A worker's is the result of the call that delegated to it."""
        if run.parent is None:
            return self.tree.finishing("succeeded") if ok else self.tree.finishing("failed", text)
        result = CallFinished(
            run=run.parent.id,
            call=run.id,
            tool=run.parent.calls[run.id].tool,
            outcome="ok" if ok else "error",
            ms=self._tools.elapsed(run.parent.calls[run.id]),
            untrusted=self.tree.tainted,
            content=Output(text),
        )
        return [*self.tree.closing(run.calls.values(), "cancelled", "The agent failed."), result]

    async def _commit(self, run: OpenRun, events: list[RunEvent]) -> None:
        await self.lease.commit(events, still=lambda: run.id in self.tree.runs)

    async def _fail(self, run: OpenRun, error: str) -> None:
        await self.lease.commit_derived(
            lambda: self._ending(run, error, ok=False) if run.id in self.tree.runs else ()
        )

    async def _refresh(self) -> None:
        self._behind = False
        await self.lease.catch_up()
        if self._checked < (revision := self.lease.revision):
            await self._tools.stop_revoked()
            self._checked = revision

    def _wanted(self) -> list[_Keyed]:
        """Stop the jobs that have lost their purpose, and return those that should start."""
        for key, (run, task) in list(self._jobs.items()):
            if run.id not in self.tree.runs or (isinstance(key, OpenCall) and not self.tree.is_open(key)):
                task.cancel()
                del self._jobs[key]
        wanted = [("refresh", self.tree.root, self._refresh)] if self._behind else []
        return [
            (key, run, job)
            for key, run, job in (*wanted, *self._pending())
            if key not in self._jobs and not (self._leaving and key is run)
        ]

    def _start(self, wanted: list[_Keyed]) -> None:
        for key, run, job in wanted:
            self._jobs[key] = (run, asyncio.create_task(self._work(key, run, job)))

    async def _work(self, key: object, run: OpenRun, job: Job) -> None:
        """A task goes on to a job that its last one called for, so a plain run needs only one."""
        task = self._jobs[key][1]
        try:
            while True:
                await self._do(run, job)
                if task.cancelling() or self._error or not self._ours():
                    return
                del self._jobs[key]
                if not (wanted := self._wanted()):
                    return
                key, run, job = wanted.pop(0)
                self._jobs[key] = (run, task)
                self._start(wanted)
        finally:
            self._jobs.pop(key, None)
            self._moved.set()

    async def _do(self, run: OpenRun, job: Job) -> None:
        try:
            try:
                await job()
            except RefusedError as error:
                await self._fail(run, error.message)
        except PASSING_FAULTS as error:
            log.debug("run %s waits for the database: %r", self.tree.id, error)
            await asyncio.sleep(0.2)
        except Exception as error:  # noqa: BLE001  `drive` raises it.
            self._error = error

    def _ours(self) -> bool:
        return self.tree.owner == self.lease.node.bus.process

    def _cancel_jobs(self) -> None:
        for _, task in self._jobs.values():
            task.cancel()

    def notice(self, version: int | None, revision: int) -> None:
        """Compare the database's view of the tree with ours. It has no version once it has ended."""
        self.lease.revision = max(self.lease.revision, revision)
        if version is None or version > self.tree.version or revision > self._checked:
            self.nudge()

    def nudge(self) -> None:
        """Someone else has appended to the stream, or changed the definitions."""
        self._behind = True
        self._moved.set()

    def leave(self) -> None:
        """Finish the steps under way, then hand the tree to another runner."""
        self._leaving = True
