"""Each executor that uses a sandbox holds a locked folder. An unlocked one marks orphans to reap."""

import fcntl
import os
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

from cogward_settings.settings import Settings


@dataclass(frozen=True)
class Owner:
    folder: Path
    lock: int

    @property
    def name(self) -> str:
        """Containers and cgroups carry it. No other executor or install has the same."""
        return self.folder.name

    @property
    def kind(self) -> str:
        return self.name.partition("-")[0]

    def release(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        os.close(self.lock)


def _locked(folder: Path) -> Owner | None:
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    return Owner(folder, lock)


def new_owner(settings: Settings, kind: str) -> Owner:
    folder = settings.data_folder.resolve() / "sandboxes" / f"{kind}-{secrets.token_hex(8)}"
    folder.mkdir(mode=0o700, parents=True)
    return _locked(folder) or new_owner(settings, kind)


def dead_owners(settings: Settings) -> list[Owner]:
    return [owner for folder in settings.data_folder.glob("sandboxes/*-*") if (owner := _locked(folder))]
