"""Notes in a run's journal what each of its calls changed. A failure to note never fails the call."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from uuid import UUID

from cachetools import LRUCache

from cogward_executor.disk.access import Disk
from cogward_executor.disk.calls import on_thread, writing_lock
from cogward_executor.disk.walking import GENERATED
from cogward_executor.undo.snapshots import Camera, Digests, Snapshot, saved_in
from cogward_executor.undo.store import LATEST, Change, Gap, State, append, copies_of, same
from cogward_node.calls import Call
from cogward_node.node import Node
from cogward_proto.errors import RefusedError
from cogward_proto.undo import MAX_WATCHED

log = logging.getLogger(__name__)


class _Watches:
    def __init__(self, _: Node) -> None:
        self.lock = threading.Lock()
        self.open: set[_Watch] = set()
        self.digests: LRUCache[UUID, Digests] = LRUCache(4 * MAX_WATCHED, lambda known: len(known) + 1)


class _Watch:
    """Over the given paths, or else over the whole workspace."""

    def __init__(self, call: Call, paths: Sequence[str] | None = None) -> None:
        self._execution, self._paths = call.execution, ["."] if paths is None else paths
        self._watches, self._workspace = call.node.part(_Watches), call.execution.place.workspace
        self._folder = copies_of(call.node.settings, self._workspace, call.caller.run)
        self._whole = paths is None
        self._copies = self._folder.with_name(LATEST) if self._whole else self._folder
        self._before: Snapshot | None = None
        self._by_others: dict[str, State | None] = {}

    def _snapshot(self, disk: Disk, *, save: bool) -> Snapshot | None:
        with self._watches.lock:
            known = self._watches.digests.get(self._workspace, {}) if self._whole else {}
        camera = Camera(known, self._copies if save else None)
        snapshot = camera.take(disk, self._paths)
        if self._whole:
            with self._watches.lock:
                self._watches.digests[self._workspace] = camera.digests
        return snapshot

    def _others(self) -> list["_Watch"]:
        return [
            each for each in self._watches.open if each is not self and each._workspace == self._workspace
        ]

    def begin(self, disk: Disk) -> None:
        with self._watches.lock:
            self._watches.open.add(self)
        with _noting():
            self._note(f"{self._execution.tool} was interrupted, so what it changed is not known")
            self._before = self._snapshot(disk, save=True)
            if self._whole and self._before is not None:
                self._drop_stale({state.digest for state in self._before.values()})

    def _drop_stale(self, needed: set[str | None]) -> None:
        with self._watches.lock:
            if not self._others():
                for name in saved_in(self._copies) - needed:
                    (self._copies / name).unlink()

    def _note(self, gap: str | None, changes: Sequence[Change] = ()) -> None:
        append(self._folder, [*changes, Gap(self._execution.key, gap)])

    def end(self, disk: Disk) -> None:
        with _noting():
            before = self._before
            if before is None or (after := self._snapshot(disk, save=False)) is None:
                self._note(f"{self._execution.tool} ran among files too many to watch, or unreadable")
                return
            with self._watches.lock:
                changes = list(self._changes(before, after))
                for other in self._others():
                    other._by_others |= {change.path: change.after for change in changes}
            for digest in (change.before and change.before.digest for change in changes):
                if digest and self._whole:
                    with suppress(FileExistsError, FileNotFoundError):
                        (self._folder / digest).hardlink_to(self._copies / digest)
            self._note(self._unwatched(before, after), changes)

    def _unwatched(self, before: Snapshot, after: Snapshot) -> str | None:
        """A commit or an install shows in the time of the folder that is not entered."""
        touched = [
            f"{path}/"
            for path, old in before.items()
            if old.kind == "folder"
            and path.rpartition("/")[2] in GENERATED
            and after.get(path, old).stamp != old.stamp
        ]
        named = ", ".join(touched[:5]) + " and more" * (len(touched) > 5)
        return f"What {self._execution.tool} changed in {named} during this run" if touched else None

    def _changes(self, before: Snapshot, after: Snapshot) -> Iterator[Change]:
        differing = (path for path, state in after.items() if before.get(path) != state)
        for path in sorted([*differing, *before.keys() - after.keys()]):
            old, new = self._by_others.get(path, before.get(path)), after.get(path)
            if not same(before.get(path), new) and not same(old, new):
                yield Change(path, old, new)

    def close(self) -> None:
        with self._watches.lock:
            self._watches.open.discard(self)


@contextmanager
def _noting() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log.warning("a change cannot be noted for undo: %s", error)


@contextmanager
def changing(call: Call, disk: Disk, *paths: str) -> Iterator[None]:
    """Around a change of these paths, on a thread. No other such change runs in the workspace meanwhile."""
    watch = _Watch(call, [disk.checked(path) for path in paths])
    with writing_lock(disk.place):
        try:
            watch.begin(disk)
            yield
        finally:
            watch.end(disk)
            watch.close()


@asynccontextmanager
async def recording(call: Call) -> AsyncIterator[None]:
    """Around a program that may change any of the workspace's files."""
    watch, node, place = _Watch(call), call.node, call.execution.place

    async def finish() -> None:
        with suppress(RefusedError):
            await begun
            await on_thread(node, place, watch.end)
        watch.close()

    begun = asyncio.ensure_future(on_thread(node, place, watch.begin))
    try:
        await asyncio.shield(begun)
        yield
    finally:
        await asyncio.shield(node.spawn(finish()))
