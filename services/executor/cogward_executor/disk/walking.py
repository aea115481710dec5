"""What a folder holds, without what is hidden. Links are listed and never entered."""

import os
from collections.abc import Collection, Iterator
from stat import S_ISDIR

import msgspec

from cogward_executor.disk.access import OPEN_FOLDER, Disk, kind_of
from cogward_executor.disk.names import joined, shown
from cogward_proto.files import MAX_FOLDER_DEPTH, FileKind

# Folders that programs fill. They would use up the bounds of a search or of undo's copies.
GENERATED = (".git", "node_modules", ".venv", "__pycache__")


class Found(msgspec.Struct, frozen=True, gc=False):
    path: str
    status: os.stat_result
    folder: int  # Open only until the walk moves on.
    name: str | bytes

    @property
    def kind(self) -> FileKind:
        return kind_of(self.status)


def _names(folder: int, after: str = "") -> Iterator[tuple[str, str]]:
    """Each as it is shown, and as the system has it."""
    names = ((name if name.isascii() else shown(name), name) for name in os.listdir(folder))
    return iter(sorted(pair for pair in names if pair[0] > after))


def walk(
    disk: Disk, path: str, *, depth: int = MAX_FOLDER_DEPTH, skip: Collection[str] = (), hidden: bool = False,
    after: str = "",
) -> Iterator[Found]:  # fmt: skip
    """In the order of names, from the one past `after`. A folder named in `skip` is not entered, nor a hidden one."""
    suspect, folders = disk.suspects(), [disk.open(path, "folder")[0]]
    try:
        levels = [(joined(path, ""), folders[0], _names(folders[0], after))]
        while levels:
            above, folder, names = levels[-1]
            for name, raw in names:
                here = above + name
                if (hides := suspect(name) and disk.hides(here)) and not hidden:
                    continue
                try:
                    yield Found(here, status := os.lstat(raw, dir_fd=folder), folder, raw)
                    if S_ISDIR(status.st_mode) and len(levels) < depth and name not in skip and not hides:
                        folders.append(os.open(raw, OPEN_FOLDER, dir_fd=folder))
                        levels.append((f"{here}/", folders[-1], _names(folders[-1])))
                        break
                except (FileNotFoundError, NotADirectoryError, PermissionError):
                    _close(folders, len(levels))
            else:
                levels.pop()
                _close(folders, len(levels))
    finally:
        _close(folders, 0)


def _close(folders: list[int], keep: int) -> None:
    while len(folders) > keep:
        os.close(folders.pop())


def walk_from(disk: Disk, path: str, skip: Collection[str] = ()) -> Iterator[Found]:
    """The path itself, and all below it."""
    with disk.parent(path) as (folder, name):
        yield (found := Found(path, os.lstat(name, dir_fd=folder), folder, name))
    if found.kind == "folder":
        yield from walk(disk, path, skip=skip)
