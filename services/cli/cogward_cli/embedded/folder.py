"""One server at a time owns a data folder."""

import fcntl
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cogward_proto.errors import RefusedError
from cogward_settings.settings import Settings


def running_url(settings: Settings) -> str | None:
    """The lock, not the file, says that a server is there: a killed one leaves its files behind."""
    try:
        with (settings.data_folder / "lock").open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        url = settings.run_folder / "url"
        return url.read_text("utf-8") if url.exists() else None
    except FileNotFoundError:
        pass
    return None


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
                    where = running_url(settings) or "another address"
                    message = (
                        f"Cogward runs on {settings.data_folder} already, at {where}; use another --data"
                    )
                    raise RefusedError("conflict", message) from None
                time.sleep(0.02)
        try:
            yield
        finally:
            shutil.rmtree(settings.run_folder, ignore_errors=True)
