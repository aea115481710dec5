"""One server at a time owns a data folder."""

import fcntl
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cogward_proto.errors import RefusedError
from cogward_settings.settings import Settings


def is_owned(settings: Settings) -> bool:
    """The lock, not a file, says that a server is there: a killed one leaves its files behind."""
    try:
        with (settings.data_folder / "lock").open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def fact(settings: Settings, name: str) -> str | None:
    """What the running server has written in the run folder."""
    with suppress(FileNotFoundError):
        return (settings.run_folder / name).read_text("utf-8") if is_owned(settings) else None
    return None


def running_url(settings: Settings) -> str | None:
    return fact(settings, "url")


def _taken(settings: Settings) -> RefusedError:
    if fact(settings, "private"):
        advice = "for another cogward command; let that end, or use another --data"
    else:
        advice = f"at {running_url(settings) or 'another address'}; use another --data"
    return RefusedError("conflict", f"Cogward runs on {settings.data_folder} already, {advice}")


@contextmanager
def owning(settings: Settings) -> Iterator[None]:
    settings.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (settings.data_folder / "lock").open("ab") as lock:
        for tries_left in range(5, -1, -1):  # A client's look at the lock holds it for an instant.
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if not tries_left:
                    raise _taken(settings) from None
                time.sleep(0.02)
        for stale in ("url", "private"):
            (settings.run_folder / stale).unlink(missing_ok=True)
        try:
            yield
        finally:
            shutil.rmtree(settings.run_folder, ignore_errors=True)
