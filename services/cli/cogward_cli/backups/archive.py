"""Writing and reading the tar file, safely beside code that may be changing the same folders."""

import errno
import os
import shutil
import stat
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from cogward_proto.errors import RefusedError

_DEEPEST, _LONGEST_PATH = 200, 3500  # Folders; bytes. A restore adds the data folder's path to it.
# Faults of one entry: it is closed to us, damaged, or has just been replaced by another kind.
_ENTRYS_OWN = frozenset(
    getattr(errno, name)
    for name in ("EACCES", "EPERM", "EIO", "ENAMETOOLONG", "ELOOP", "ENOTDIR", "EISDIR", "ENXIO", "EINVAL")
)


def add_file(tar: tarfile.TarFile, name: str, file: IO[bytes]) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = file.seek(0, os.SEEK_END), 0o600
    file.seek(0)
    tar.addfile(member, file)


def _copy(entry: str, folder: int, copy: IO[bytes]) -> None:
    """A tar header states the size, and the file may still be growing."""
    descriptor = os.open(entry, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    with os.fdopen(descriptor, "rb") as file:
        shutil.copyfileobj(file, copy)


def _read(name: str, entry: str, folder: int, copy: IO[bytes]) -> tarfile.TarInfo | None:
    """An entry's header, with a file's content in `copy`. Sockets, pipes and devices have none."""
    if name.count("/") > _DEEPEST or len(os.fsencode(name)) > _LONGEST_PATH:
        raise OSError(errno.ENAMETOOLONG, "its path is too long to be restored")
    status = os.lstat(entry, dir_fd=folder)
    member = tarfile.TarInfo(name)
    member.mode, member.mtime = status.st_mode & 0o777, int(status.st_mtime)
    if stat.S_ISREG(status.st_mode):
        _copy(entry, folder, copy)
        member.size = copy.tell()
        copy.seek(0)
    elif stat.S_ISLNK(status.st_mode):
        member.type, member.linkname = tarfile.SYMTYPE, os.readlink(entry, dir_fd=folder)
    elif stat.S_ISDIR(status.st_mode):
        os.close(os.open(entry, os.O_RDONLY | os.O_NOFOLLOW | os.O_DIRECTORY, dir_fd=folder))
        member.type = tarfile.DIRTYPE
    else:
        return None
    return member


def _add_entry(tar: tarfile.TarFile, name: str, entry: str, folder: int) -> str | None:
    """Gives the reason if the entry cannot be read. A fault in writing the backup is raised."""
    with tempfile.SpooledTemporaryFile(8 << 20) as copy:
        try:
            member = _read(name, entry, folder, copy)
        except FileNotFoundError:
            return None
        except OSError as error:
            if error.errno not in _ENTRYS_OWN:
                raise
            return error.strerror
        if member:
            tar.addfile(member, copy)
    return None


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error


def add_folder(tar: tarfile.TarFile, name: str, root: Path) -> list[str]:
    """Links are kept as links and never followed. Returns what could not be read, each with its reason."""
    left_out = []
    for path, folders, files, descriptor in os.fwalk(root, onerror=_unless_gone) if root.is_dir() else ():
        for entry in (*folders, *files):
            inside = str(name / Path(path).relative_to(root) / entry)
            if why := _add_entry(tar, inside, entry, descriptor):
                left_out.append(f"{os.fsencode(Path(path, entry)).decode(errors='backslashreplace')}: {why}")
                if entry in folders:
                    folders.remove(entry)
    return left_out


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
