"""A private Postgres on the data folder, reachable on loopback with a generated password."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from cogward_cli.embedded import logs, programs
from cogward_cli.embedded.children import Child, free_port
from cogward_proto.errors import RefusedError
from cogward_settings.keys import ensure_secret
from cogward_settings.settings import Settings

_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "shared_buffers": "64MB",
    "max_logical_replication_workers": "0",
    "max_wal_size": "2GB",
    "log_checkpoints": "off",
    "log_min_error_statement": "panic",  # A statement's text could be text that someone later forgets.
    "log_error_verbosity": "terse",
}


def _as_postgres(folder: Path) -> tuple[str, dict[str, Any]]:
    """How Postgres names its folder, and how it is started.

    It refuses root, and its own user may be unable to enter the folders above, such as /root. So it
    gets the folder as an open descriptor.
    """
    options: dict[str, Any] = {"cwd": "/", "env": {"LC_ALL": "C", "PATH": os.defpath}}
    if os.geteuid() != 0:
        return str(folder), options
    users = {user.pw_name: user for user in pwd.getpwall()}
    user = users.get("postgres") or users["nobody"]
    if folder.stat().st_uid != user.pw_uid:
        for path in (folder, *folder.rglob("*")):
            os.lchown(path, user.pw_uid, user.pw_gid)
    options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    if sys.platform != "linux":
        return str(folder), options
    descriptor = os.open(folder, os.O_RDONLY)
    return f"/proc/self/fd/{descriptor}", options | {"pass_fds": [descriptor]}


def _create(
    programs_folder: Path, folder: Path, seen_as: str, options: dict[str, Any], password: str
) -> None:
    """Made under another name first, so that an interrupted first start leaves nothing half made."""
    shutil.rmtree(folder / "new", ignore_errors=True)
    secret = folder / "password"
    secret.write_text(password, "utf-8")
    try:
        made = subprocess.run(
            [programs_folder / "initdb", "-D", f"{seen_as}/new", "-U", "cogward", "-A", "scram-sha-256",
             f"--pwfile={seen_as}/password", "-E", "UTF8", "--locale=C"],
            capture_output=True, text=True, check=False, **options,
        )  # fmt: skip
    finally:
        secret.unlink()
    if made.returncode:
        raise RefusedError("unavailable", f"Postgres could not make its database: {made.stderr}")
    (folder / "new").rename(folder / "data")


def private_postgres(settings: Settings) -> tuple[Child, str]:
    """The child, not yet started, and its URL."""
    folder = settings.data_folder / "postgres"
    folder.mkdir(mode=0o700, exist_ok=True)
    major = programs.postgres_version_of(settings)
    if (found := programs.find_postgres(major)) is None:
        raise programs.missing(f"Postgres {major or '15 or newer'}")
    password, port = ensure_secret(settings, "postgres_password"), free_port()
    seen_as, options = _as_postgres(folder)
    if major is None:
        _create(found, folder, seen_as, options, password)
    flags = [f"--{name}={value}" for name, value in _SETTINGS.items()]
    command = [str(found / "postgres"), "-D", f"{seen_as}/data", "-p", str(port), *flags]
    child = Child("postgres", command, settings.run_folder, logs.folder(settings) / "postgres.log", options)
    child.stopped_by = signal.SIGINT  # Its fast shutdown; SIGTERM would wait for every client.
    return child, f"postgresql://cogward:{password}@127.0.0.1:{port}/postgres?sslmode=disable"
