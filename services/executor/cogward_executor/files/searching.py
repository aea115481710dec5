"""`search_files`: linear in what it reads, and bounded in time and in what it returns."""

import os
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

import re2

from cogward_boundaries.diffs import is_binary
from cogward_boundaries.hidden import hider
from cogward_boundaries.patterns import compiled
from cogward_executor.disk.access import Disk, LinkedError, open_file
from cogward_executor.disk.calls import tool_handler
from cogward_executor.disk.walking import GENERATED, Found, walk_from
from cogward_node.calls import Call, runs
from cogward_proto.errors import RefusedError
from cogward_proto.files import MAX_MATCH_WIDTH, MAX_MATCHES, MAX_TEXT_FILE, SEARCH_FILES, SearchFiles

_START = 8192  # Bytes that tell a binary file.


def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl = False, True, True
    try:
        return compiled(b"(?m)" + pattern.encode(), options)
    except ValueError as why:
        raise RefusedError(
            "invalid", f"the pattern is not an RE2 regex ({why}); escape signs with \\"
        ) from None


def _matching_lines(regex: Any, data: bytes) -> Iterator[tuple[int, str]]:
    at, number = 0, 1
    while at < len(data) and (match := regex.search(data, at)):
        start = data.rfind(b"\n", 0, match.start()) + 1
        if start == len(data):
            return
        end = found if (found := data.find(b"\n", match.start())) >= 0 else len(data)
        number += data.count(b"\n", at, start)
        shown = start if end - start <= MAX_MATCH_WIDTH else max(start, match.start() - MAX_MATCH_WIDTH // 3)
        yield number, data[shown : min(end, shown + MAX_MATCH_WIDTH)].decode(errors="replace")
        at, number = end + 1, number + 1


def _text_of(found: Found) -> bytes:
    """Empty for a binary file. A file object would cost more than reading most files does."""
    descriptor, status = open_file(found.name, found.folder)
    try:
        if is_binary(data := os.read(descriptor, _START)):
            return b""
        size = min(status.st_size, MAX_TEXT_FILE)
        while len(data) < size and (more := os.read(descriptor, size - len(data))):
            data += more
        return data
    finally:
        os.close(descriptor)


class _Search:
    def __init__(self, arguments: SearchFiles, seconds: float) -> None:
        self._regex = _compiled(arguments.pattern) if arguments.pattern else None
        self._named = hider((arguments.glob,)) if arguments.glob else bool
        self._deadline = time.monotonic() + seconds
        self.notes: dict[str, None] = {}

    def hits(self, disk: Disk, path: str) -> Iterator[str]:
        for found in walk_from(disk, path, GENERATED):
            if time.monotonic() > self._deadline:
                self.notes[f"[time ran out at {found.path}; narrow the path or the glob]"] = None
                return
            if found.path == path and found.kind == "link":
                raise LinkedError(path, disk.resolve(path))
            if found.path != path and (name := found.path.rpartition("/")[2]) in GENERATED:
                self.notes[f"[{name} is searched only when given as the path]"] = None
            elif found.kind == "file" and self._named(found.path):
                yield from self._hits_in(found) if self._regex else [found.path]

    def _hits_in(self, found: Found) -> Iterator[str]:
        if found.status.st_size > MAX_TEXT_FILE:
            self.notes[f"[files over {MAX_TEXT_FILE:,} bytes were skipped]"] = None
            return
        try:
            data = _text_of(found)
        except OSError:
            self.notes["[files that could not be opened were skipped]"] = None
            return
        data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        yield from (f"{found.path}:{number}: {line}" for number, line in _matching_lines(self._regex, data))


@runs(SEARCH_FILES)
@tool_handler
def search_files(call: Call, disk: Disk, arguments: SearchFiles) -> str:
    search = _Search(arguments, call.execution.timeout)
    lines = list(islice(search.hits(disk, arguments.path), MAX_MATCHES + 1))
    if len(lines) > MAX_MATCHES:
        lines[-1] = f"[cut after {MAX_MATCHES} matches; narrow the search]"
    return "\n".join([*(lines or ["No matches."]), *search.notes])
