"""Generates an install's secrets. None has a default."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cogward_proto.subjects import SERVICES, Service
from cogward_settings.settings import Settings

TOKEN_PREFIX = "cgw_"  # noqa: S105
# What a service needs besides its logins. `sealing_key` encrypts provider keys; `audit_key` signs checkpoints.
KEYS = {"gateway": ("admin_token", "session_key"), "runner": ("sealing_key",), "policy": ("audit_key",)}
NATS_LOGINS = {service: f"nats_{service}" for service in SERVICES}
POSTGRES_LOGINS: dict[Service, str] = {
    service: f"postgres_{service}" for service in SERVICES if service != "executor"
}


@contextmanager
def private_file(path: Path) -> Iterator[BinaryIO]:
    """Written whole or not at all, and readable by the owner alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_private(path: Path, text: str) -> None:
    with private_file(path) as file:
        file.write(text.encode())


def new_token() -> str:
    return TOKEN_PREFIX + secrets.token_hex(32)


def ensure_secret(settings: Settings, name: str) -> str:
    if not (value := settings.secret(name)):
        value = new_token() if name.endswith("_token") else secrets.token_hex(32)
        write_private(settings.secrets_folder / name, value)
    return value
