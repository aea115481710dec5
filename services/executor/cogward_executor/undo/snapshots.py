"""The state of files at one moment."""

import io
import os
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from cogward_boundaries.diffs import version_of
from cogward_executor.disk.access import Disk, open_file
from cogward_executor.disk.walking import GENERATED, Found, walk_from
from cogward_executor.undo.store import State
from cogward_proto.errors import RefusedError
from cogward_proto.undo import MAX_SAVED, MAX_SAVED_FILE, MAX_WATCHED

Snapshot = dict[str, State]
Digests = dict[tuple[int, int, int], str]  # By inode, size and time of change, so a file is read once.
_READING_SECONDS = 1.5  # A call's time is for the call.


def contents(found: Found) -> bytes:
    if found.kind == "link":
        return os.readlink(os.fsencode(found.name), dir_fd=found.folder)
    descriptor, status = open_file(found.name, found.folder)
    with os.fdopen(descriptor, "rb", io.DEFAULT_BUFFER_SIZE) as file:
        return file.read(min(status.st_size, MAX_SAVED_FILE))


def state_of(found: Found, digest: str | None) -> State:
    status = found.status
    return State(found.kind, status.st_mode & 0o777, f"{status.st_size} {status.st_mtime_ns}", digest)


def _around(disk: Disk, paths: Sequence[str]) -> Iterator[Found]:
    """Each path with all below it, and the folders above it, which writing it may make."""
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError, RefusedError):
            for above in reversed(PurePosixPath(path).parents[:-1]):
                with disk.parent(str(above)) as (folder, name):
                    yield Found(str(above), os.lstat(name, dir_fd=folder), folder, name)
            yield from walk_from(disk, path, GENERATED)


def saved_in(copies: Path) -> set[str]:
    with suppress(FileNotFoundError):
        return set(os.listdir(copies))  # noqa: PTH208  A Path for each would take longer than the listing.
    return set()


class Camera:
    """Takes one snapshot. With a folder for `copies`, it saves there the contents that are not there yet."""

    def __init__(self, known: Digests, copies: Path | None) -> None:
        self.digests: Digests = {}
        self._known, self._copies, self._draft = known, copies, secrets.token_hex(8)
        self._saved = saved_in(copies) if copies else set()
        self._room, self._deadline = MAX_SAVED, time.monotonic() + _READING_SECONDS

    def take(self, disk: Disk, paths: Sequence[str]) -> Snapshot | None:
        """None where there are too many files."""
        snapshot: Snapshot = {}
        for found in _around(disk, paths):
            if len(snapshot) >= MAX_WATCHED:
                return None
            if (kind := found.kind) != "special" and found.path != ".":
                snapshot[found.path] = state_of(found, None if kind == "folder" else self._digest(found))
        return snapshot

    def _digest(self, found: Found) -> str | None:
        status = found.status
        if status.st_size > MAX_SAVED_FILE or status.st_size > self._room:
            return None
        self._room -= status.st_size
        digest = self._known.get(key := (status.st_ino, status.st_size, status.st_ctime_ns))
        if (
            digest is None or (self._copies and digest not in self._saved)
        ) and time.monotonic() < self._deadline:
            with suppress(OSError):
                digest = version_of(data := contents(found))
                self._save(digest, data)
        if digest:
            self.digests[key] = digest
        return digest

    def _save(self, digest: str, data: bytes) -> None:
        if self._copies and digest not in self._saved:
            if not self._saved:
                self._copies.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self._copies / self._draft
            draft.write_bytes(data)
            draft.replace(f"{self._copies}/{digest}")
            self._saved.add(digest)
