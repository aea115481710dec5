"""Plans the undoing of a run, and carries out the plan that a person reviewed."""

import errno
import os
import posixpath
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec

from cogward_boundaries.diffs import diff, version_of
from cogward_executor.disk.access import Disk, make_folder
from cogward_executor.disk.calls import on_thread, tool_handler
from cogward_executor.disk.walking import GENERATED, Found
from cogward_executor.undo.recording import changing
from cogward_executor.undo.snapshots import contents, state_of
from cogward_executor.undo.store import Change, State, copies_of, journal, same
from cogward_node.calls import Call, runs
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.undo import (
    MAX_SAVED_FILE,
    MAX_UNDO_DIFFS,
    PLAN_UNDO,
    UNDO_DAYS,
    UNDO_RUN,
    FileUndo,
    PlanUndo,
    UndoPlan,
    UndoRun,
)

_NEVER = [
    "Anything but workspace files: what was sent over the network, memory, agents, wires and gears",
    f"What commands changed inside {', '.join(GENERATED)}",
]
_Verdict = Literal["ready", "changed", "unsaved", "undone"]


@dataclass(frozen=True)
class _Step:
    change: Change
    verdict: _Verdict

    @property
    def is_folder(self) -> bool:
        return all(state.kind == "folder" for state in (self.change.before, self.change.after) if state)


def _now(disk: Disk, path: str) -> tuple[State | None, bytes | None]:
    with suppress(FileNotFoundError, NotADirectoryError), disk.parent(path) as (folder, name):
        found = Found(path, os.lstat(name, dir_fd=folder), folder, name)
        readable = found.kind in ("file", "link") and found.status.st_size <= MAX_SAVED_FILE
        data = contents(found) if readable else None
        return state_of(found, None if data is None else version_of(data)), data
    return None, None


def _count_in(disk: Disk, path: str) -> int | None:
    with suppress(RefusedError, OSError):
        folder, _ = disk.open(path, "folder")
        try:
            return len(os.listdir(folder))  # noqa: PTH208  It is a descriptor.
        finally:
            os.close(folder)
    return None


class _Undo:
    def __init__(self, disk: Disk, folder: Path) -> None:
        self._disk, self._folder = disk, folder
        self._net: dict[str, Change] = {}
        self._shared: set[str] = set()  # Someone else changed these between two of the run's calls.
        self._gaps: dict[str, str | None] = {}
        for entry in journal(folder):
            if not isinstance(entry, Change):
                self._gaps[entry.call] = entry.why
            elif earlier := self._net.get(entry.path):
                self._net[entry.path] = Change(entry.path, earlier.before, entry.after)
                if not same(earlier.after, entry.before):
                    self._shared.add(entry.path)
            else:
                self._net[entry.path] = entry
        changes = [each for _, each in sorted(self._net.items()) if not same(each.before, each.after)]
        self._unsaved = {each.path: each.before for each in changes if each.before and not self._kept(each)}
        # What was moved, and cannot be put back, is the only copy there is.
        lost = {state.stamp for state in self._unsaved.values()}
        self._only_copies = {each.path for each in changes if each.after and each.after.stamp in lost}
        self.steps = [_Step(each, self._verdict(each)) for each in changes if not disk.hides(each.path)]
        self._keep_occupied_folders()
        self.digest = version_of(msgspec.json.encode(self.steps))

    def _keep_occupied_folders(self) -> None:
        """A new folder goes only if all in it does, which is not so for one such as node_modules."""
        going = Counter[str]()
        for n, step in reversed(list(enumerate(self.steps))):  # What is in a folder comes first.
            path, after = step.change.path, step.change.after
            if step.verdict != "ready" or after is None:
                continue
            if after.kind == "folder" and _count_in(self._disk, path) != going[path]:
                self.steps[n] = _Step(step.change, "unsaved")
            else:
                going[posixpath.dirname(path)] += 1

    def _copy(self, state: State | None) -> bytes | None:
        with suppress(OSError):
            if (
                state
                and state.digest
                and version_of(data := (self._folder / state.digest).read_bytes()) == state.digest
            ):
                return data
        return None

    def _kept(self, change: Change) -> bool:
        if change.before and change.before.kind == "folder":
            return posixpath.basename(change.path) not in GENERATED
        return self._copy(change.before) is not None

    def _verdict(self, change: Change) -> _Verdict:
        try:
            now, _ = _now(self._disk, change.path)
        except (RefusedError, OSError):
            return "changed"
        if same(now, change.before):
            return "undone"
        if not same(now, change.after) or change.path in self._shared:
            return "changed"
        path = PurePosixPath(change.path)
        only_copy = any(str(each) in self._only_copies for each in (path, *path.parents))
        return "unsaved" if only_copy or change.path in self._unsaved else "ready"

    def plan(self) -> UndoPlan:
        files, room = [], MAX_UNDO_DIFFS
        for step in self.steps:
            change, text = step.change, None
            if step.verdict == "ready" and not step.is_folder and room > 0:
                text = self._diff(change)
                room -= len(text)
            path = f"{change.path}/" if step.is_folder else change.path
            action: Literal["restore", "delete"] = "restore" if change.before else "delete"
            files.append(FileUndo(path=path, action=action, state=step.verdict, diff=text))
        expired = (
            []
            if self._gaps
            else [f"Changes whose copies were dropped: after {UNDO_DAYS} days, or by forgetting"]
        )
        gaps = dict.fromkeys(filter(None, self._gaps.values()))
        return UndoPlan(files=files, cannot_undo=[*gaps, *expired, *_NEVER], digest=self.digest)

    def _diff(self, change: Change) -> str:
        (now, data), old = _now(self._disk, change.path), change.before
        modes = (
            f"old mode {now.mode:o}\nnew mode {old.mode:o}\n" if now and old and now.mode != old.mode else ""
        )
        if now and now.kind == "file" and data is None:
            return f"{modes}{change.path} is too large to compare\n"
        return modes + diff(change.path, data, self._copy(old))

    def carry_out(self) -> None:
        ready = [step.change for step in self.steps if step.verdict == "ready"]
        for change in reversed(ready):  # What is in a folder goes before the folder.
            if change.after and not (change.before and change.before.kind == change.after.kind == "file"):
                self._remove(change.path, change.after)
        for change in ready:
            if change.before:
                self._restore(change.path, change.before)

    def _remove(self, path: str, state: State) -> None:
        with self._disk.parent(path) as (folder, name):
            try:
                (os.rmdir if state.kind == "folder" else os.unlink)(name, dir_fd=folder)
            except OSError as error:
                if error.errno != errno.ENOTEMPTY:  # It holds someone else's files by now.
                    raise

    def _restore(self, path: str, state: State) -> None:
        with self._disk.parent(path, make=True) as (folder, name):
            if state.kind == "folder":
                make_folder(name, folder, state.mode | 0o700)
            elif (data := self._copy(state)) is None:
                raise RefusedError("conflict", f"the copy of {path} was dropped just now")
            elif state.kind == "link":
                os.symlink(data, name, dir_fd=folder)
            else:
                self._disk.write(path, data, state.mode)


@handles(PLAN_UNDO)
async def plan_undo(node: Node, _: Caller, asked: PlanUndo) -> UndoPlan:
    folder = copies_of(node.settings, asked.place.workspace, asked.run)
    return await on_thread(node, asked.place, lambda disk: _Undo(disk, folder).plan())


@runs(UNDO_RUN)
@tool_handler
def undo_run(call: Call, disk: Disk, asked: UndoRun) -> str:
    folder = copies_of(call.node.settings, disk.place.workspace, asked.run)
    paths = [step.change.path for step in _Undo(disk, folder).steps if step.verdict == "ready"]
    with changing(call, disk, *paths):
        undo = _Undo(disk, folder)
        counts = Counter(step.verdict for step in undo.steps)
        if counts["changed"] and not asked.skip_changed:
            first = next(step.change.path for step in undo.steps if step.verdict == "changed")
            raise RefusedError("conflict", f"{first} has changed since the run, so nothing was undone")
        if undo.digest != asked.digest:
            raise RefusedError("conflict", "the files have changed since you saw the diff; look at it again")
        if not counts["ready"]:
            raise RefusedError("conflict", "there is nothing to undo")
        undo.carry_out()
    left = counts["changed"] + counts["unsaved"]
    return f"Undid the changes to {counts['ready']} path(s)" + (f"; left {left} as they are" if left else "")
