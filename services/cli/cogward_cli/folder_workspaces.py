"""The workspaces that `cogward run` makes for folders, so that other commands find them too."""

import hashlib
import os
import re
from pathlib import Path

from cogward_cli import local
from cogward_cli.embedded import private
from cogward_cli.embedded.folder import is_owned
from cogward_settings.settings import Settings


def name_for(folder: Path) -> str:
    stem = re.sub(r"[^A-Za-z0-9]+", "-", folder.name).strip("-")[:40] or "folder"
    return f"{stem}-{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"


def _mark(settings: Settings, folder: Path) -> Path:
    """A file, since a command's options are read before any server is there to ask."""
    return settings.data_folder / "folders" / name_for(folder)


def remember(settings: Settings, folder: Path) -> None:
    _mark(settings, folder).parent.mkdir(exist_ok=True)
    _mark(settings, folder).touch()


def usual_workspace() -> str:
    """The current folder's own, unless a running server has a `default` to offer."""
    if os.environ.get("COGWARD_URL"):
        return "default"
    settings, folder = local.last_settings(), Path.cwd().resolve()
    served = is_owned(settings) and not private.is_private(settings) and settings.model.model
    return name_for(folder) if not served and _mark(settings, folder).exists() else "default"
