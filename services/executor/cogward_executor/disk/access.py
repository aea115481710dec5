"""Opens paths one name at a time and follows no link, so no swap between check and use leads out."""

import errno
import os
import posixpath
import secrets
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

from cogward_boundaries.hidden import fold, hider, suspecter
from cogward_boundaries.paths import MOUNT, normalize
from cogward_executor.disk.names import is_within, joined, on_disk, shown
from cogward_executor.folders import Roots
from cogward_node.node import Node
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError
from cogward_proto.files import MAX_LINKS, FileKind

OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_OPEN_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_KINDS: dict[int, FileKind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}
_LEADS_OUT = "the path is a link that leads out of the workspace"


class LinkedError(RefusedError):
    """Nothing was done, since `path` goes through a link. `target` is inside the workspace, and visible."""

    def __init__(self, path: str, target: str) -> None:
        super().__init__("conflict", f"{path} has become a link; try again")
        self.path, self.target = path, target


def kind_of(status: os.stat_result) -> FileKind:
    return _KINDS.get(stat.S_IFMT(status.st_mode), "special")


def _adopt(name: bytes, folder: int, like: os.stat_result | None = None) -> None:
    """A server that runs as root leaves nothing that the folder's owner cannot change."""
    like = like or os.fstat(folder)
    with suppress(OSError):
        os.chown(name, like.st_uid, like.st_gid, dir_fd=folder, follow_symlinks=False)


class Disk:
    """One workspace's files. Its `with` block turns the system's errors into refusals."""

    def __init__(self, node: Node, place: Place) -> None:
        self.place = place
        self.root, self._descriptor = node.part(Roots).open(place)
        self._hidden = hider(tuple(place.hidden))
        self._protected = [fold(path) for path in self.root.protected]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        os.close(self._descriptor)
        if isinstance(error, OSError):
            missing = error.errno in (errno.ENOENT, errno.ENOTDIR)
            subject = getattr(error, "__notes__", ["the file"])[0]
            raise RefusedError("not_found" if missing else "conflict", f"{subject}: {error.strerror}")

    def hides(self, path: str) -> bool:
        return self._hidden(path) or any(is_within(fold(path), each) for each in self._protected)

    def suspects(self) -> Callable[[str], object]:
        """In a folder that is not hidden, only the names that pass this test can be."""
        named, protected = suspecter(tuple(self.place.hidden)), set(map(posixpath.basename, self._protected))
        return (lambda name: named(name) or name.lower() in protected) if protected else named

    def checked(self, path: str) -> str:
        path = normalize(path, self.place)
        if self.hides(path):
            raise RefusedError("forbidden", "the path is hidden in this workspace")
        return path

    def resolve(self, path: str) -> str:
        """Where a path leads, links and all. It proves nothing: opening the answer follows no link."""
        done, left, links = ".", self.checked(path).split("/"), 0
        while left:
            name = left.pop(0)
            if name == "..":
                if done == ".":
                    raise RefusedError("forbidden", _LEADS_OUT)
                done = posixpath.dirname(done) or "."
            elif (target := self._link_at(step := self.checked(joined(done, name)))) is None:
                done = step
            elif (links := links + 1) > MAX_LINKS:
                raise RefusedError("conflict", "the path is a loop of links")
            elif target.startswith("/"):
                done, left = ".", self._from_root(target).split("/") + left
            else:
                left = target.split("/") + left
        return done

    def _from_root(self, target: str) -> str:
        for root in filter(None, (str(self.root.path), self.place.root, MOUNT)):
            if is_within(target, root):
                return target[len(root) :]
        raise RefusedError("forbidden", _LEADS_OUT)

    def _link_at(self, path: str) -> str | None:
        with suppress(OSError), self._parent(path) as (folder, name):
            return shown(os.readlink(name, dir_fd=folder))
        return None

    @contextmanager
    def _parent(self, path: str, make: bool = False) -> Iterator[tuple[int, bytes]]:
        *above, last = path.split("/")
        folder = self._descriptor
        try:
            for step in above:
                name = on_disk(step, folder)
                if make:
                    make_folder(name, folder)
                outer, folder = folder, os.open(name, OPEN_FOLDER, dir_fd=folder)
                if outer != self._descriptor:
                    os.close(outer)
            yield folder, on_disk(last, folder)
        finally:
            if folder != self._descriptor:
                os.close(folder)

    @contextmanager
    def parent(self, path: str, *, make: bool = False) -> Iterator[tuple[int, bytes]]:
        """The open folder that holds a path, and the path's name in it."""
        path = self.checked(path)
        try:
            with self._parent(path, make) as found:
                yield found
        except OSError as error:
            above, name = posixpath.split(path)
            if error.errno in (errno.ELOOP, errno.ENOTDIR) and above and (to := self.resolve(above)) != above:
                raise LinkedError(path, self.checked(joined(to, name))) from None
            error.add_note(path)
            raise

    def status(self, path: str) -> os.stat_result | None:
        """Of a link itself; None where there is nothing."""
        with suppress(FileNotFoundError), self.parent(path) as (folder, name):
            return os.lstat(name, dir_fd=folder)
        return None

    def open(self, path: str, kind: FileKind = "file") -> tuple[int, os.stat_result]:
        """A descriptor for the caller to close. A pipe or a device is never opened."""
        with self.parent(path) as (folder, name):
            found = kind_of(os.lstat(name, dir_fd=folder))
            if found == "link":
                raise LinkedError(path, self.resolve(path))
            if found != kind:
                what = "pipe, socket or device" if found == "special" else found
                raise RefusedError("conflict", f"{path} is a {what}, not a {kind}")
            return open_file(name, folder) if kind == "file" else _open_folder(name, folder)

    def read(self, path: str, most: int) -> bytes:
        descriptor, status = self.open(path)
        with os.fdopen(descriptor, "rb") as file:
            if status.st_size > most:
                raise RefusedError("too_large", f"{path} has {status.st_size:,} bytes; the limit is {most:,}")
            return file.read(most)

    def write(self, path: str, data: bytes, mode: int | None = None) -> None:
        """Whole or not at all. A file that is replaced keeps its mode and its owner."""
        with self.parent(path, make=True) as (folder, name):
            old = self.status(path)
            if mode is None and old:
                mode = old.st_mode & 0o777
            draft = f".cogward-{secrets.token_hex(8)}.tmp".encode()
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            try:
                with os.fdopen(os.open(draft, flags, 0o666, dir_fd=folder), "wb") as file:
                    if mode is not None:
                        os.fchmod(file.fileno(), mode)
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                _adopt(draft, folder, old)
                os.rename(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
            except OSError:
                with suppress(OSError):
                    os.unlink(draft, dir_fd=folder)
                raise
            with suppress(OSError):  # Some file systems cannot, and the file is written all the same.
                os.fsync(folder)  # Else a power cut could undo a write that the log records.


def make_folder(name: bytes, folder: int, mode: int = 0o777) -> None:
    with suppress(FileExistsError):
        os.mkdir(name, mode, dir_fd=folder)
        _adopt(name, folder)


def _open_folder(name: bytes, folder: int) -> tuple[int, os.stat_result]:
    descriptor = os.open(name, OPEN_FOLDER, dir_fd=folder)
    return descriptor, os.fstat(descriptor)


def open_file(name: str | bytes, folder: int) -> tuple[int, os.stat_result]:
    descriptor = os.open(name, _OPEN_FILE, dir_fd=folder)
    if not stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file")
    return descriptor, status
