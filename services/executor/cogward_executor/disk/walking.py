"""What a folder holds, without what is hidden. Links are listed and never entered."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from cogward_executor.disk.access import OPEN_FOLDER, Disk, kind_of
from cogward_executor.disk.names import joined, shown
from cogward_proto.files import MAX_FOLDER_DEPTH, FileKind

# Folders that programs fill. They would use up the bounds of a search or of undo's copies.
GENERATED = (".git", "node_modules", ".venv", "__pycache__")


class Found(NamedTuple):
    path: str
    status: os.stat_result
    folder: int  # Open only until the walk moves on.
    name: bytes

    @property
    def kind(self) -> FileKind:
        return kind_of(self.status)


def walk(
    disk: Disk, path: str, *, depth: int = MAX_FOLDER_DEPTH, skip: Collection[str] = (), hidden: bool = False
) -> Iterator[Found]:
    """In the order of names. A folder named in `skip` is not entered, nor is a hidden one."""

    def below(above: str, folder: int, depth: int) -> Iterator[Found]:
        try:
            for name in sorted(os.listdir(folder)):
                raw, here = os.fsencode(name), joined(above, shown(name))
                hides = disk.hides(here)
                with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                    if hidden or not hides:
                        yield (found := Found(here, os.lstat(raw, dir_fd=folder), folder, raw))
                        if found.kind == "folder" and depth > 1 and name not in skip and not hides:
                            yield from below(here, os.open(raw, OPEN_FOLDER, dir_fd=folder), depth - 1)
        finally:
            os.close(folder)

    yield from below(path, disk.open(path, "folder")[0], depth)


def walk_from(disk: Disk, path: str, skip: Collection[str] = ()) -> Iterator[Found]:
    """The path itself, and all below it."""
    with disk.parent(path) as (folder, name):
        yield (found := Found(path, os.lstat(name, dir_fd=folder), folder, name))
    if found.kind == "folder":
        yield from walk(disk, path, skip=skip)
