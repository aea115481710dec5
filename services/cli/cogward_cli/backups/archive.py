"""Writing and reading the tar file, safely beside code that may be changing the same folders."""

import os
import shutil
import stat
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from cogward_proto.errors import RefusedError


def add_file(tar: tarfile.TarFile, name: str, file: IO[bytes], mode: int = 0o600, mtime: float = 0) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode, member.mtime = file.seek(0, os.SEEK_END), mode, int(mtime)
    file.seek(0)
    tar.addfile(member, file)


def _add_entry(tar: tarfile.TarFile, name: str, entry: str, folder: int) -> None:
    status = os.lstat(entry, dir_fd=folder)
    member = tarfile.TarInfo(name)
    member.mode = status.st_mode & 0o777
    if stat.S_ISREG(status.st_mode):
        descriptor = os.open(entry, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        # Copied first: a tar header states the size, and the file may still be growing.
        with os.fdopen(descriptor, "rb") as file, tempfile.SpooledTemporaryFile(8 << 20) as copy:
            shutil.copyfileobj(file, copy)
            add_file(tar, name, copy, member.mode, status.st_mtime)
    elif stat.S_ISLNK(status.st_mode):
        member.type, member.linkname = tarfile.SYMTYPE, os.readlink(entry, dir_fd=folder)
        tar.addfile(member)
    elif stat.S_ISDIR(status.st_mode):
        member.type = tarfile.DIRTYPE
        tar.addfile(member)


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def add_folder(tar: tarfile.TarFile, name: str, root: Path) -> None:
    """Links are kept as links and never followed."""
    for path, folders, files, descriptor in os.fwalk(root, onerror=_unless_gone) if root.is_dir() else ():
        for entry in (*folders, *files):
            with suppress(FileNotFoundError):
                _add_entry(tar, str(name / Path(path).relative_to(root) / entry), entry, descriptor)


def members(tar: tarfile.TarFile) -> Iterator[tuple[PurePosixPath, tarfile.TarInfo]]:
    for member in tar:
        path = PurePosixPath(member.name)
        if path.is_absolute() or ".." in path.parts or not path.parts:
            raise RefusedError("invalid", "this backup names a path outside itself; it is damaged")
        yield path, member


def content(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    if not member.isreg() or (file := tar.extractfile(member)) is None:
        raise RefusedError("invalid", f"{member.name} in this backup is not a file; it is damaged")
    return file


def extract(tar: tarfile.TarFile, member: tarfile.TarInfo, target: Path) -> None:
    """`target` lies below a real path. Nothing is written through a link that the backup made."""
    if target.parent.resolve() != target.parent:
        raise RefusedError("invalid", "this backup writes through a link; it is damaged")
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if member.issym():
        target.symlink_to(member.linkname)
    elif member.isdir():
        target.mkdir(mode=member.mode & 0o777 | 0o700)
    else:
        with target.open("xb") as file:
            shutil.copyfileobj(content(tar, member), file)
        target.chmod(member.mode & 0o777)
        os.utime(target, (member.mtime, member.mtime))
