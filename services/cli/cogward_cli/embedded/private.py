"""A private server: `cogward up` on a free port, for as long as any command uses it.

Each such command holds a shared lock on the file `users`. Whoever gets that lock alone knows that
nobody is left, and keeps it until the server has stopped, so a newcomer never meets a stopping server.
The kernel lets go of a killed command's lock, so no server is left behind.
"""

import atexit
import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from cogward_cli.embedded import folder, logs, programs
from cogward_cli.embedded.children import free_port
from cogward_proto.errors import RefusedError
from cogward_settings.settings import Settings

_uses: dict[str, int] = {}  # The lock that this process holds on each data folder.
_started: list[subprocess.Popen[bytes]] = []


def has_database(settings: Settings) -> bool:
    return programs.postgres_version_of(settings) is not None


def is_private(settings: Settings) -> bool:
    return folder.fact(settings, "private") is not None


def _open_users(settings: Settings) -> int:
    settings.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.open(settings.data_folder / "users", os.O_RDWR | os.O_CREAT, 0o600)


def _alone(users: int) -> bool:
    try:
        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def when_unused(settings: Settings) -> Callable[[], bool]:
    """The server's own test of whether to stop."""
    users = _open_users(settings)
    return lambda: _alone(users)


def _use(settings: Settings) -> None:
    if settings.data not in _uses:
        _uses[settings.data] = _open_users(settings)
        atexit.register(leave, settings)
        fcntl.flock(_uses[settings.data], fcntl.LOCK_SH)


def leave(settings: Settings) -> None:
    """The last command to leave stops a private server, and waits until it has stopped."""
    if (users := _uses.pop(settings.data, None)) is None:
        return
    with suppress(KeyboardInterrupt):
        if not _alone(users):
            fcntl.flock(users, fcntl.LOCK_SH)  # This waits only if the server itself has the lock.
        elif pid := folder.fact(settings, "private"):
            os.kill(int(pid), signal.SIGTERM)
            while is_private(settings):
                time.sleep(0.01)
    os.close(users)


def join(settings: Settings) -> str | None:
    """The URL of the data folder's server, if it has one. A private one stays until this command ends."""
    if not folder.is_owned(settings):
        return None
    _use(settings)
    while not (url := folder.running_url(settings)) and folder.is_owned(settings):
        time.sleep(0.02)  # It is starting, and gives up by itself.
    return url


def _port(settings: Settings) -> int:
    """The kernel picks it once. A page's layouts and looks belong to its port, so it is kept while it is free."""
    kept = settings.data_folder / "private-port"
    try:
        return free_port(int(kept.read_text("utf-8")))
    except (OSError, ValueError):
        kept.write_text(str(port := free_port()), "utf-8")
        return port


def start(settings: Settings) -> str:
    if needed := [program.name for program in programs.absent(settings) if program.needed]:
        raise programs.missing(needed[0])
    _use(settings)
    logs.folder(settings).mkdir(mode=0o700, exist_ok=True)
    log = logs.folder(settings) / "cogward.log"
    flags = [
        "--data",
        settings.data,
        "--log-level",
        settings.log_level,
        "--listen",
        f"127.0.0.1:{_port(settings)}",
    ]
    with log.open("ab") as output:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "cogward_cli", "up", "--while-used", *flags],
            env=os.environ | {"COGWARD_CONFIG": settings.config or ""},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    _started.append(server)
    while True:
        ended = server.poll() is not None
        if url := join(settings):  # It may be that of a command that started at the same moment.
            return url
        if ended:
            raise RefusedError("unavailable", f"the server could not start: {logs.last_words(log)}")
        time.sleep(0.02)
