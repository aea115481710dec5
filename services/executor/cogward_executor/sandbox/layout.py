"""The file system that bubblewrap builds for a job, as its arguments."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from cogward_executor.folders import protected
from cogward_executor.sandbox._unprivileged import STAGE
from cogward_executor.sandbox.interface import HOME, Job
from cogward_executor.sandbox.masks import Folder
from cogward_proto.limits import MIB
from cogward_settings.settings import Settings

_TOP = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")))
_ETC = (
    "alternatives", "ld.so.cache", "localtime", "os-release", "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf",
    "pki/tls/certs", "pki/ca-trust", "ca-certificates", "terminfo", "inputrc", "mime.types", "fonts",
)  # fmt: skip
_ETC_FOR_NETWORK = ("resolv.conf", "hosts", "nsswitch.conf", "services")


def within(path: Path, folders: Sequence[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


class Layout:
    def __init__(self, settings: Settings, staged: bool) -> None:
        self.arguments: list[str] = []
        self.staged: list[str] = []  # For the launcher that root needs, which moves each source.
        self.shown: list[Path] = list(_TOP)
        self._settings, self._stages = settings, staged
        self._sealed = ["/dev", "/"]

    def build(self, job: Job, folder: Folder | None, programs: list[Path], scratch_mb: int) -> None:
        self._system(job)
        for place in ("/dev/shm", *job.in_memory(folder)):  # noqa: S108
            self.arguments += ["--size", str(scratch_mb * MIB), "--tmpfs", place]
        self._programs(programs, folder)
        if job.home:
            self.arguments += ["--bind", self._source(job.home, "w"), HOME]
        if folder:
            self._workspace(folder)

    def seal(self) -> list[str]:
        """These come last: until then bubblewrap makes mount points in them."""
        return [word for place in self._sealed for word in ("--remount-ro", place)]

    def _source(self, path: Path, mode: str) -> str:
        if not self._stages:
            return str(path)
        self.staged.append(f"{mode}:{path}")
        return f"{STAGE}/{len(self.staged) - 1}"

    def _system(self, job: Job) -> None:
        for top in _TOP:
            if top.is_symlink():
                self.arguments += ["--symlink", str(top.readlink()), str(top)]
            elif top.exists():
                self.arguments += ["--ro-bind", str(top), str(top)]
        for name in (*_ETC, *(_ETC_FOR_NETWORK if job.network else ())):
            self.arguments += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
        self.arguments += ["--proc", "/proc", "--dev", "/dev"]

    def _programs(self, programs: list[Path], folder: Folder | None) -> None:
        """A folder of programs may hold Cogward's own files or other workspaces, which are covered."""
        own, workspace = protected(self._settings), self._settings.workspace
        for path in sorted(programs):
            in_workspace = folder and path.is_relative_to(folder.root)
            if not (in_workspace or within(path, self.shown) or within(path.resolve(), own)):
                self.arguments += ["--ro-bind", self._source(path, "r"), str(path)]
                self.shown.append(path)
        covered: list[Path] = []
        for secret in sorted({*own, *map(Path, workspace.roots)}):
            for shown in self.shown:
                real = shown.resolve() if shown not in _TOP else shown
                if real in secret.parents and secret.exists() and not secret.is_symlink():
                    place = shown / secret.relative_to(real)
                    if not within(place, covered):
                        self._cover(str(place), secret.is_dir())
                        covered.append(place)

    def _workspace(self, folder: Folder) -> None:
        source = self._source(folder.root, "w")
        if folder.pins:  # They go on a first copy, which the one that the job sees then covers.
            self.arguments += ["--bind", source, folder.places[0]]
            for pin in folder.pins:
                self.arguments += ["--tmpfs", f"{folder.places[0]}/{pin}"]
        for place in folder.places:
            self.arguments += ["--bind", source, place]
            for path, status in folder.masks.items():
                self._cover(f"{place}/{path}", stat.S_ISDIR(status.st_mode))

    def _cover(self, place: str, is_folder: bool) -> None:
        if is_folder:
            self.arguments += ["--tmpfs", place]
            self._sealed.append(place)
        else:  # Devices are off in such a mount, so opening it fails rather than gives an empty file.
            self.arguments += ["--ro-bind", os.devnull, place]
