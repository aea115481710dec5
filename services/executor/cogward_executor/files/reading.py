"""`read_file` and `list_directory`."""

import io
import os
import posixpath
import time
from itertools import islice

from cogward_boundaries.diffs import is_binary
from cogward_executor.disk.access import Disk, LinkedError
from cogward_executor.disk.calls import relinked, tool_handler
from cogward_executor.disk.walking import walk
from cogward_node.calls import Call, runs
from cogward_proto.calls import MAX_OUTPUT, Result
from cogward_proto.errors import RefusedError
from cogward_proto.files import LIST_DIRECTORY, MAX_LISTED, READ_FILE, ListDirectory, ReadFile
from cogward_proto.limits import KIB, MIB

_INLINE = 64 * KIB  # Reading this much is quicker than a hop to a thread.
_MARKS = {"file": "", "folder": "/", "link": " (link)", "special": " (special)"}


def _check_text(path: str, start: bytes, size: int) -> None:
    if is_binary(start):
        raise RefusedError("invalid", f"{path} is not UTF-8 text: it is binary or UTF-16, {size:,} bytes")


@runs(READ_FILE)
async def read_file(call: Call, arguments: ReadFile) -> Result | str:
    if arguments.offset <= 1 and not arguments.limit:
        try:
            with Disk(call.node, call.execution.place) as disk:
                descriptor, status = disk.open(arguments.path)
                try:
                    data = os.read(descriptor, _INLINE) if status.st_size <= _INLINE else None
                finally:
                    os.close(descriptor)
        except LinkedError as link:
            return Result("", relinked=relinked(call, link))
        if data is not None:
            _check_text(arguments.path, data, status.st_size)
            return data.decode("utf-8-sig", "replace")
    return await _read_lines(call, arguments)


def _skip_lines(file: io.BufferedReader, count: int, deadline: float) -> None:
    while count and (block := file.read(MIB)):
        if time.monotonic() > deadline:
            raise RefusedError("too_large", "that line is too far into the file; use a command")
        if (ends := block.count(b"\n")) >= count:
            file.seek(-len(block.split(b"\n", count)[-1]), os.SEEK_CUR)
            return
        count -= ends


@tool_handler
def _read_lines(call: Call, disk: Disk, arguments: ReadFile) -> str:
    first = max(arguments.offset, 1)
    descriptor, status = disk.open(arguments.path)
    with os.fdopen(descriptor, "rb") as file:
        _check_text(arguments.path, file.peek(), status.st_size)
        _skip_lines(file, first - 1, time.monotonic() + call.execution.timeout)
        data, more = file.read(MAX_OUTPUT), bool(file.read(1))
    if not data and first > 1:
        raise RefusedError("invalid", f"{arguments.path} has fewer than {first} lines")
    lines = list(io.BytesIO(data))
    long_line = more and len(lines) == 1
    whole = lines[:-1] if more and not long_line else lines
    kept = whole[: arguments.limit or None]
    text = b"".join(kept).decode("utf-8-sig", "replace")
    if long_line:
        return f"{text}\n[cut: line {first} is too long; read on with offset={first + 1}]"
    if more or len(kept) < len(lines):
        following = first + len(kept)
        return f"{text}[lines {first}-{following - 1} of a longer file; read on with offset={following}]"
    return text


@runs(LIST_DIRECTORY)
@tool_handler
def list_directory(_: Call, disk: Disk, arguments: ListDirectory) -> str:
    found = islice(walk(disk, arguments.path, depth=1), MAX_LISTED + 1)
    lines = [posixpath.basename(each.path) + _MARKS[each.kind] for each in found]
    if len(lines) > MAX_LISTED:
        lines[-1] = f"[cut after {MAX_LISTED} entries; use search_files with a glob]"
    return "\n".join(lines) or "The folder is empty."
