"""The log files in the data folder."""

import os
from contextlib import suppress
from pathlib import Path

from cogward_settings.settings import Settings

_MOST_BYTES = 4 * 2**20


def folder(settings: Settings) -> Path:
    return settings.data_folder / "logs"


def trim(settings: Settings) -> None:
    """Move the end of a full log to NAME.log.1. Writers append, so they go on in the emptied file."""
    for log in folder(settings).glob("*.log"):
        with suppress(OSError):  # A full disk must not stop the supervisor.
            if log.stat().st_size > _MOST_BYTES:
                kept = _end_of(log, _MOST_BYTES)
                os.truncate(log, 0)
                log.with_suffix(".log.1").write_bytes(kept)


def _end_of(log: Path, size: int) -> bytes:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - size))
        return file.read(size)


def last_words(log: Path) -> str:
    """Why a program stopped. A supervisor's last line may only point to the line above it."""
    lines = _end_of(log, 4096).decode("utf-8", "replace").strip().splitlines()
    said = [line.removeprefix("cogward: ") for line in lines if not line.endswith("message above")]
    return f"{said[-1] if said else 'it said nothing'} (see {log})"
