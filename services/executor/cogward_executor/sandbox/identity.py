"""Tells a file from another that has taken its name."""

import ctypes
import os
import sys
from pathlib import Path

Identity = tuple[int, int, bytes]
_HERE, _NO_FOLLOW, _WANT_BIRTH = -100, 0x100, 0x800
_BIRTH = slice(80, 92)  # In `struct statx`. It stays zero on a file system that keeps no such time.
_libc = ctypes.CDLL(None)


def identity(path: Path) -> Identity:
    """With its time of birth, since ext4 gives a deleted file's number to the next one that is made."""
    status, more = path.lstat(), ctypes.create_string_buffer(256)
    if sys.platform == "linux":  # macOS does not give a number twice.
        _libc.statx(_HERE, os.fsencode(path), _NO_FOLLOW, _WANT_BIRTH, more)
    return status.st_dev, status.st_ino, more.raw[_BIRTH]
