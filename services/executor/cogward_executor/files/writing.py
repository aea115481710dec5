"""`write_file` and `edit_file`, and what an approver is shown of them."""

import binascii
import hashlib
import os
import re

from cogward_boundaries.diffs import diff, is_binary, version_of
from cogward_executor.disk.access import Disk
from cogward_executor.disk.calls import preview_handler, tool_handler
from cogward_executor.undo.recording import changing
from cogward_node.calls import Call, previews, runs
from cogward_proto.calls import Preview
from cogward_proto.errors import RefusedError
from cogward_proto.files import (
    ABSENT,
    EDIT_FILE,
    MAX_REPLACED,
    MAX_TEXT_FILE,
    WRITE_FILE,
    EditFile,
    WriteFile,
)


def replaceable_version(disk: Disk, path: str) -> str:
    """The version of a file that is about to be replaced. It refuses what cannot be."""
    try:
        descriptor, status = disk.open(path)
    except FileNotFoundError:
        return ABSENT
    with os.fdopen(descriptor, "rb") as file:
        if not status.st_mode & 0o222:
            raise RefusedError("forbidden", f"{path} is read-only")
        if status.st_size > MAX_TEXT_FILE * 16:
            return f"{status.st_size}-{status.st_mtime_ns}"
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_approved(call: Call, path: str, base: str | None) -> None:
    if (approved := call.execution.approved) and approved.base not in (None, base):
        raise RefusedError("conflict", f"{path} has changed since this was approved, and was left as it is")


def _content(arguments: WriteFile) -> bytes:
    if arguments.encoding == "text":
        return arguments.content.encode()
    try:
        return binascii.a2b_base64("".join(arguments.content.split()), strict_mode=True)
    except ValueError:
        raise RefusedError("invalid", "the content is not base64") from None


@previews(WRITE_FILE)
@preview_handler
def preview_write(disk: Disk, arguments: WriteFile) -> Preview:
    path, new = arguments.path, _content(arguments)
    base, status = replaceable_version(disk, path), disk.status(path)
    if status and status.st_size > MAX_TEXT_FILE:
        return Preview(
            f"All {status.st_size:,} bytes of the file are replaced.\n{diff(path, b'', new)}", base
        )
    old = disk.read(path, MAX_TEXT_FILE) if status else None
    return Preview(diff(path, old, new), version_of(old))


@runs(WRITE_FILE)
@tool_handler
def write_file(call: Call, disk: Disk, arguments: WriteFile) -> str:
    path, data = arguments.path, _content(arguments)
    with changing(call, disk, path):
        _check_approved(call, path, replaceable_version(disk, path))
        disk.write(path, data)
    return f"Wrote {path} ({len(data):,} bytes)"


def _edited(data: bytes, edit: EditFile) -> tuple[bytes, int]:
    """Line ends match in either style, and new lines take the file's. All other bytes stay as they are."""
    if is_binary(data):
        raise RefusedError("invalid", f"{edit.path} is not UTF-8 text: it is binary or UTF-16")
    old, new = edit.old_text.encode(), edit.new_text.encode()
    if b"\r\n" not in data:
        parts = data.split(old if old in data else old.replace(b"\r\n", b"\n"), MAX_REPLACED + 1)
    else:
        parts = _split_any_line_ends(data, old.replace(b"\r\n", b"\n"))
        if data.count(b"\r\n") * 2 >= data.count(b"\n"):
            new = re.sub(rb"\r?\n", b"\r\n", new)
    if (count := len(parts) - 1) == 0:
        raise RefusedError("invalid", f"old_text is not in {edit.path}; read the file and copy it exactly")
    if count > MAX_REPLACED:
        raise RefusedError(
            "too_large", f"old_text is in {edit.path} more than {MAX_REPLACED:,} times; use a command"
        )
    if count > 1 and not edit.replace_all:
        raise RefusedError("invalid", f"old_text is in {edit.path} {count} times; give more of its context")
    if len(data) + count * (len(new) - len(old)) > 2 * MAX_TEXT_FILE:
        raise RefusedError("too_large", f"the edit would make {edit.path} too large")
    return new.join(parts), count


def _split_any_line_ends(data: bytes, old: bytes) -> list[bytes]:
    """Splits the text with LF for CRLF, then finds each part in the text as it is."""

    def after(start: int, length: int) -> int:
        end = start + length
        while (further := start + length + data.count(b"\r\n", start, end + 1)) > end:
            end = further
        return end

    parts, at = [], 0
    for part in data.replace(b"\r\n", b"\n").split(old, MAX_REPLACED + 1):
        parts.append(data[at : (end := after(at, len(part)))])
        at = after(end, len(old))
    return parts


def _edit_base(changes: str) -> str:
    """Of the changed lines alone, so that edits approved together can all be made to one file."""
    return version_of("\n".join(line for line in changes.split("\n") if line[:1] in "+-").encode())


@previews(EDIT_FILE)
@preview_handler
def preview_edit(disk: Disk, edit: EditFile) -> Preview:
    old = disk.read(edit.path, MAX_TEXT_FILE)
    changes = diff(edit.path, old, _edited(old, edit)[0])
    return Preview(changes, _edit_base(changes))


@runs(EDIT_FILE)
@tool_handler
def edit_file(call: Call, disk: Disk, edit: EditFile) -> str:
    with changing(call, disk, edit.path):
        replaceable_version(disk, edit.path)
        old = disk.read(edit.path, MAX_TEXT_FILE)
        new, count = _edited(old, edit)
        if call.execution.approved:
            _check_approved(call, edit.path, _edit_base(diff(edit.path, old, new)))
        disk.write(edit.path, new)
    return f"Edited {edit.path}" + (f" in {count} places" if count > 1 else "")
