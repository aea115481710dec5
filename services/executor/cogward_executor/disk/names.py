"""File names as text. A byte that is not UTF-8 is shown as `\\xNN`, and that spelling opens the file."""

import os
import re

_ESCAPE = re.compile(rb"\\x([89a-f][0-9a-f])")


def shown(name: str | bytes) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def on_disk(name: str, folder: int) -> bytes:
    literal = name.encode()
    if "\\x" not in name or os.access(literal, os.F_OK, dir_fd=folder, follow_symlinks=False):
        return literal
    raw = _ESCAPE.sub(lambda found: bytes.fromhex(found[1].decode()), literal)
    return raw if shown(raw) == name else literal  # Escapes never give a valid name a second spelling.


def joined(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def is_within(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")
