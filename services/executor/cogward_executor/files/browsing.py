"""What people do with files. Reading is a plain request; each change is a recorded call."""

import os
import posixpath
import shutil
from contextlib import suppress
from datetime import UTC, datetime

from cogward_boundaries.diffs import version_of
from cogward_executor.disk.access import Disk, kind_of, make_folder
from cogward_executor.disk.calls import on_thread, tool_handler
from cogward_executor.disk.names import is_within, joined
from cogward_executor.disk.walking import Found, walk
from cogward_executor.files.writing import replaceable_version
from cogward_executor.undo.recording import changing
from cogward_node.calls import Call, runs
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto import files as proto
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.files import FileEntry, FilePart, FileQuery, FileText
from cogward_proto.messages import Page

_LATEST = 253_402_214_400  # The year 9999, where `datetime` ends.


def _entry(disk: Disk, folder: str, found: Found) -> FileEntry:
    name, status = posixpath.basename(found.path), found.status
    if found.kind == "link":
        with suppress(RefusedError, OSError):
            status = disk.status(disk.resolve(found.path)) or status
    return FileEntry(
        name=name,
        path=joined(folder, name),
        kind=kind_of(status),
        link=found.kind == "link",
        size=status.st_size if kind_of(status) == "file" else 0,
        modified_at=datetime.fromtimestamp(min(max(status.st_mtime, 0), _LATEST), UTC),
    )


@handles(proto.LIST_FILES)
async def list_files(node: Node, _: Caller, query: FileQuery) -> Page[FileEntry]:
    def page(disk: Disk) -> Page[FileEntry]:
        entries: dict[str, FileEntry] = {}
        for found in walk(disk, disk.resolve(query.path), depth=1, after=query.cursor or ""):
            entry = _entry(disk, query.path, found)
            if len(entries) == query.limit and entry.name not in entries:
                return Page(list(entries.values()), next(reversed(entries)))
            entries[entry.name] = entry
        return Page(list(entries.values()))

    return await on_thread(node, query.place, page)


def _part(disk: Disk, path: str, offset: int, most: int) -> FilePart:
    descriptor, status = disk.open(disk.resolve(path))
    with os.fdopen(descriptor, "rb") as file:
        file.seek(offset)
        return FilePart(
            file.read(most), status.st_size, f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
        )


@handles(proto.READ_PART)
async def read_part(node: Node, _: Caller, query: FileQuery) -> FilePart:
    return await on_thread(node, query.place, lambda disk: _part(disk, query.path, query.offset, query.limit))


@handles(proto.READ_TEXT)
async def read_text(node: Node, _: Caller, query: FileQuery) -> FileText:
    part = await on_thread(node, query.place, lambda disk: _part(disk, query.path, 0, proto.MAX_EDITOR_FILE))
    whole, text = part.size <= proto.MAX_EDITOR_FILE, None
    with suppress(UnicodeDecodeError):  # Text with replaced bytes would be saved back damaged.
        text = part.data.decode() if whole and 0 not in part.data else None
    return FileText(
        path=query.path, size=part.size, text=text, version=version_of(part.data) if whole else None
    )


@runs(proto.PUT_FILE)
@tool_handler
def put_file(call: Call, disk: Disk, put: proto.PutFile) -> str:
    data = call.execution.attachment or b""
    if version_of(data) != put.sha256:
        raise RefusedError("conflict", "the file's bytes were lost in a restart; send it again")
    with changing(call, disk, put.path):
        if put.replaces not in (replaceable_version(disk, put.path), None):
            if put.replaces == proto.ABSENT:
                raise RefusedError("conflict", f"{put.path} exists already")
            raise RefusedError("conflict", f"{put.path} has changed since you read it; read it again")
        disk.write(put.path, data)
    return f"Saved {put.path} ({len(data):,} bytes)"


def _check_movable(disk: Disk, path: str, to: str | None = None) -> None:
    """Moving a folder could uncover what is hidden in it, and deleting it would destroy that unseen."""
    if path == ".":
        raise RefusedError("forbidden", "the workspace's root cannot be renamed or deleted")
    status = disk.status(path)
    for found in walk(disk, path, hidden=True) if status and kind_of(status) == "folder" else ():
        if disk.hides(found.path) or (to and disk.hides(to + found.path[len(path) :])):
            raise RefusedError("forbidden", f"{path} holds hidden files, so it must stay where it is")


@runs(proto.RENAME_FILE)
@tool_handler
def rename_file(call: Call, disk: Disk, rename: proto.RenameFile) -> str:
    path, to = rename.path, rename.to
    with changing(call, disk, path, to), disk.parent(path) as (old_folder, old_name):
        os.lstat(old_name, dir_fd=old_folder)
        _check_movable(disk, path, to)
        if disk.status(to):
            raise RefusedError("conflict", f"{to} exists already")
        if is_within(to, path):
            raise RefusedError("conflict", f"{path} cannot be moved into itself")
        with disk.parent(to, make=True) as (new_folder, new_name):
            os.rename(old_name, new_name, src_dir_fd=old_folder, dst_dir_fd=new_folder)
    return f"Renamed {path} to {to}"


@runs(proto.DELETE_FILE)
@tool_handler
def delete_file(call: Call, disk: Disk, delete: proto.DeleteFile) -> str:
    with changing(call, disk, delete.path), disk.parent(delete.path) as (folder, name):
        _check_movable(disk, delete.path)
        if kind_of(os.lstat(name, dir_fd=folder)) != "folder":
            os.unlink(name, dir_fd=folder)
        elif delete.recursive:
            shutil.rmtree(os.fsdecode(name), dir_fd=folder)
        else:
            os.rmdir(name, dir_fd=folder)
    return f"Deleted {delete.path}"


@runs(proto.MAKE_FOLDER)
@tool_handler
def create_folder(call: Call, disk: Disk, new: proto.MakeFolder) -> str:
    if disk.status(new.path):
        raise RefusedError("conflict", f"{new.path} exists already")
    with changing(call, disk, new.path), disk.parent(new.path, make=True) as (folder, name):
        make_folder(name, folder)
    return f"Made {new.path}"
