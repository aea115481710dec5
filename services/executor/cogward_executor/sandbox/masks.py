"""Finds what a sandbox must cover in a workspace: hidden paths, and Cogward's own files."""

import os
import posixpath
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from cogward_boundaries.hidden import hider
from cogward_boundaries.paths import MOUNT
from cogward_executor.folders import protected_within, root_of
from cogward_executor.sandbox.identity import Identity, identity
from cogward_node.node import Node
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError
from cogward_proto.sandboxes import MAX_MASKS

_SYSTEM = ("/usr/bin", "/usr/lib", "/etc", "/proc", "/dev", "/tmp", "/home/sandbox", MOUNT)  # noqa: S108
_CLOCK_STEP = 3  # Seconds. Some file systems keep times no finer.


@dataclass(frozen=True)
class Folder:
    """A workspace's files. Masks and pins are paths from `root`."""

    root: Path
    attached: bool
    masks: dict[str, os.stat_result]
    # The folders above masks, deepest first. Renaming one would carry a masked file away from the
    # name that hides it, and the kernel renames nothing that is a mount point anywhere in a sandbox.
    pins: list[str]
    identities: dict[str, Identity] = field(default_factory=dict)  # Of what each mask covers.

    @property
    def places(self) -> list[str]:
        """Where a sandbox shows it."""
        clashes = self.root.is_relative_to(MOUNT) or any(Path(p).is_relative_to(self.root) for p in _SYSTEM)
        return [MOUNT, str(self.root)] if self.attached and not clashes else [MOUNT]

    def uncovered(self) -> bool:
        """Replacing a file from outside, as editors do when they save, takes its mask away."""
        for path, then in self.identities.items():
            with suppress(OSError):
                if then != identity(self.root / path):
                    return True
        return False


def _sort(
    root: Path, folder: str, patterns: tuple[str, ...], protected: tuple[str, ...], _version: object
) -> tuple[list[str], list[str]]:
    """What is hidden in one folder, and its other folders."""
    hides, hidden, folders = hider(patterns), [], []
    with os.scandir(f"{root}/{folder}/.") as entries:  # The dot fails on a folder that cannot be entered.
        for entry in entries:
            path = f"{folder}/{entry.name}" if folder else entry.name
            if path in protected or hides(path):
                hidden.append(path)
            elif entry.is_dir(follow_symlinks=False):
                folders.append(path)
    return hidden, folders


_sorted_before = lru_cache(maxsize=32_768)(_sort)


def _hidden_entries(root: Path, patterns: tuple[str, ...], protected: tuple[str, ...]) -> Iterator[str]:
    """A folder is read again only if its change time, which no program can set, has moved or is recent."""
    waiting, settled = [""], time.time() - _CLOCK_STEP
    while waiting:
        folder = waiting.pop()
        try:
            status = os.lstat(f"{root}/{folder}")
            sort = _sorted_before if status.st_ctime < settled else _sort
            hidden, folders = sort(root, folder, patterns, protected, (status.st_ino, status.st_ctime_ns))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            if not folder:
                raise RefusedError("conflict", f"the workspace's folder: {error.strerror}") from None
            hidden, folders = [folder], []  # What cannot be searched may hold anything.
        yield from hidden
        waiting += folders


def _above(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield path


def survey(node: Node, place: Place) -> Folder:
    """It walks the workspace, so call it in a thread."""
    root = root_of(node, place)
    found: dict[str, tuple[os.stat_result, Identity]] = {}
    for path in _hidden_entries(root, tuple(place.hidden), tuple(protected_within(node.settings, root))):
        real = Path(os.path.realpath(root / path))  # A link cannot be covered, but what it names can.
        with suppress(OSError):
            if real != root and real.is_relative_to(root) and not stat.S_ISLNK(real.lstat().st_mode):
                found[str(real.relative_to(root))] = real.lstat(), identity(real)
    masks = {path: status for path, (status, _) in found.items() if found.keys().isdisjoint(_above(path))}
    pins = sorted({folder for path in masks for folder in _above(path)}, key=len, reverse=True)
    if len(masks) + len(pins) > MAX_MASKS:
        raise RefusedError(
            "too_large",
            f"a sandbox covers at most {MAX_MASKS:,} hidden paths and this workspace has more; "
            "hide the folder that holds most of them",
        )
    return Folder(root, place.root is not None, masks, pins, {path: found[path][1] for path in masks})
