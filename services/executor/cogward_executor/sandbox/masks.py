"""Finds what a sandbox must cover in a workspace: hidden paths, and Cogward's own files."""

import os
import posixpath
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cogward_boundaries.hidden import hider
from cogward_boundaries.paths import MOUNT
from cogward_proto.errors import RefusedError
from cogward_proto.sandboxes import MAX_MASKS

_SYSTEM = ("/usr/bin", "/usr/lib", "/etc", "/proc", "/dev", "/tmp", "/home/sandbox", MOUNT)  # noqa: S108


@dataclass(frozen=True)
class Folder:
    """A workspace's files. Masks and pins are paths from `root`."""

    root: Path
    attached: bool
    masks: dict[str, os.stat_result]
    # The folders above masks, deepest first. Renaming one would carry a masked file away from the
    # name that hides it, and the kernel renames nothing that is a mount point anywhere in a sandbox.
    pins: list[str]

    @property
    def places(self) -> list[str]:
        """Where a sandbox shows it."""
        clashes = self.root.is_relative_to(MOUNT) or any(Path(p).is_relative_to(self.root) for p in _SYSTEM)
        return [MOUNT, str(self.root)] if self.attached and not clashes else [MOUNT]

    def uncovered(self) -> bool:
        """Replacing a file from outside, as editors do when they save, takes its mask away."""
        for path, then in self.masks.items():
            with suppress(OSError):
                if not os.path.samestat(then, (self.root / path).lstat()):
                    return True
        return False


def _hidden_entries(root: Path, patterns: Sequence[str], protected: Sequence[str]) -> Iterator[str]:
    hides, waiting = hider(tuple(patterns)), [""]
    while waiting:
        folder = waiting.pop()
        try:
            entries = list(os.scandir(root / folder))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            yield folder  # What cannot be searched may hold anything.
            continue
        for entry in entries:
            path = f"{folder}/{entry.name}" if folder else entry.name
            if path in protected or hides(path):
                yield path
            elif entry.is_dir(follow_symlinks=False):
                waiting.append(path)


def _above(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield path


def survey(root: Path, attached: bool, patterns: Sequence[str], protected: Sequence[str]) -> Folder:
    found: dict[str, os.stat_result] = {}
    for path in _hidden_entries(root, patterns, protected):
        real = Path(os.path.realpath(root / path))  # A link cannot be covered, but what it names can.
        with suppress(OSError):
            if real != root and real.is_relative_to(root) and not stat.S_ISLNK(real.lstat().st_mode):
                found[str(real.relative_to(root))] = real.lstat()
    masks = {path: status for path, status in found.items() if found.keys().isdisjoint(_above(path))}
    pins = sorted({folder for path in masks for folder in _above(path)}, key=len, reverse=True)
    if len(masks) + len(pins) > MAX_MASKS:
        raise RefusedError(
            "too_large",
            f"a sandbox covers at most {MAX_MASKS:,} hidden paths and this workspace has more; "
            "hide the folder that holds most of them",
        )
    return Folder(root, attached, masks, pins)
