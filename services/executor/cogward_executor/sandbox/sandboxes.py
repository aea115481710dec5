"""Picks the sandbox on first use, and is the executor's one way to start a job in it."""

import asyncio
import logging
import time
from collections import deque

from cogward_executor.folders import root_of
from cogward_executor.sandbox.interface import Job, Process, Sandbox
from cogward_executor.sandbox.kinds import KINDS, prepared, reap
from cogward_executor.sandbox.masks import Folder, survey
from cogward_executor.sandbox.owners import dead_owners
from cogward_node.handlers import every, on_start
from cogward_node.node import Node
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError
from cogward_telemetry import metrics

log = logging.getLogger(__name__)

_AUTO = ("bubblewrap", "docker")
_RETRY_AFTER = 5
_RESULT_FIRST = 0.005
_MOST_GROWTH, _SHRINK_AFTER = 4, 300  # Times the pool's size; seconds without a gear.
WAIVED = "the sandbox is waived: approved gears, commands and MCP servers have the server's own access"


class Sandboxes:
    def __init__(self, node: Node) -> None:
        self.turns = asyncio.Semaphore(node.settings.sandboxes.running)  # For gears and commands.
        self.problems: list[str] = []
        self._node = node
        self._chosen: Sandbox | None = None
        self._choosing, self._tried = asyncio.Lock(), float("-inf")
        self._open: dict[Process, Folder | None] = {}
        self._pool: deque[asyncio.Task[Process]] = deque()
        self._pool_size, self._drawn_on = node.settings.sandboxes.pool, 0.0
        self._closed = False
        self._starting: set[asyncio.Task[Process]] = set()

    async def chosen(self) -> Sandbox:
        async with self._choosing:
            if not self._chosen and time.monotonic() > self._tried + _RETRY_AFTER:
                self._chosen, self._tried = await self._choose(), time.monotonic()
        if not self._chosen:
            raise RefusedError("conflict", f"no sandbox works, so nothing runs: {'; '.join(self.problems)}")
        return self._chosen

    async def _choose(self) -> Sandbox | None:
        self.problems, asked = [], self._node.settings.sandbox
        for kind in _AUTO if asked == "auto" else (asked,):
            try:
                sandbox = await prepared(self._node, kind)
            except RefusedError as error:
                self.problems.append(error.message)
            else:
                log.info("the sandbox is %s; ceilings are kept by %s", kind, sandbox.enforced_by or "nothing")
                return sandbox
        return None

    async def need_isolation(self, what: str) -> None:
        if not (await self.chosen()).isolates:
            raise RefusedError("forbidden", f"{what} need a sandbox, and config.yaml has waived it")

    async def start(self, job: Job, place: Place | None = None) -> Process:
        """With no place, the job gets an empty scratch folder. The caller closes what it is given."""
        return await self._claim(self._begin(job, place))

    async def from_pool(self, job: Job) -> Process:
        """A sandbox that was started ahead, and is used once. `job` is the same at every call."""
        if self._drawn_on and not (self._pool and self._pool[0].done()):  # Gears come faster than it fills.
            self._pool_size = min(2 * self._pool_size, _MOST_GROWTH * self._node.settings.sandboxes.pool)
        self._drawn_on = time.monotonic()
        while self._pool:
            task = self._pool.popleft()
            try:
                process = await self._claim(task)
            except RefusedError:
                continue
            if process.alive:
                return process
            await process.close()
        return await self.start(job)

    async def replace(self, used: Process, job: Job) -> None:
        """Close a sandbox that has done its job, and fill the pool, once the result is on its way."""
        self._node.spawn(used.close())
        await asyncio.sleep(_RESULT_FIRST)
        while not self._closed and len(self._pool) < self._pool_size:
            self._pool.append(self._begin(job, None))

    def shrink_idle_pool(self) -> None:
        if time.monotonic() > self._drawn_on + _SHRINK_AFTER:
            self._pool_size = self._node.settings.sandboxes.pool
            while len(self._pool) > self._pool_size:
                self._node.spawn(self._discard(self._pool.pop()))

    def _begin(self, job: Job, place: Place | None) -> asyncio.Task[Process]:
        task = asyncio.create_task(self._start(job, place))
        self._starting.add(task)
        task.add_done_callback(self._starting.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    async def _claim(self, task: asyncio.Task[Process]) -> Process:
        """A start is never cut short, which could leave half a sandbox; its result is closed instead."""
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            self._node.spawn(self._discard(task))
            raise

    @staticmethod
    async def _discard(task: asyncio.Task[Process]) -> None:
        await asyncio.wait([task])
        if not task.cancelled() and not task.exception():
            await task.result().close()

    async def _start(self, job: Job, place: Place | None) -> Process:
        sandbox = await self.chosen()
        folder = await self._folder(sandbox, place) if place else None
        if folder and not (folder.root / job.cwd).is_dir():
            raise RefusedError("not_found", "the working folder does not exist")
        if job.home:
            job.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with metrics.SANDBOX_FAILURES.count_exceptions(), metrics.SANDBOX_STARTS.time():
            process = await sandbox.start(job, folder)
        self._open[process] = folder
        process.exits.enter_context(metrics.SANDBOXES.track_inprogress())
        process.exits.callback(self._open.pop, process)
        return process

    async def _folder(self, sandbox: Sandbox, place: Place) -> Folder:
        if not sandbox.isolates:
            return Folder(root_of(self._node, place), place.root is not None, {}, [])
        return await asyncio.to_thread(survey, self._node, place)

    def stop_uncovered(self) -> None:
        for process, folder in self._open.items():
            if folder and folder.uncovered():
                process.stopped_for = "a hidden file was replaced from outside, which would uncover it"
                self._node.spawn(process.close())

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*self._starting, return_exceptions=True)
        await asyncio.gather(*(process.close() for process in list(self._open)), return_exceptions=True)
        if sandbox := self._chosen:
            await reap(self._node, sandbox.owner, sandbox)


@on_start(-10)
async def reap_orphans(node: Node) -> None:
    node.exits.push_async_callback(node.part(Sandboxes).close)
    if node.settings.sandbox == "subprocess":
        log.warning(WAIVED)
    for dead in dead_owners(node.settings):
        if dead.kind in KINDS:
            node.spawn(reap(node, dead))
    if node.settings.sandbox == "kubernetes":  # Its probe takes seconds, which the first job need not wait.
        node.spawn(_choose_ahead(node))


async def _choose_ahead(node: Node) -> None:
    try:
        await node.part(Sandboxes).chosen()
    except RefusedError as error:
        log.warning(error.message)


@every(0.5)
async def watch_masks(node: Node) -> None:
    node.part(Sandboxes).stop_uncovered()


@every(60)
async def shrink_idle_pool(node: Node) -> None:
    node.part(Sandboxes).shrink_idle_pool()
