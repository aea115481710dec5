"""The settings of the install on this machine."""

import os
from contextlib import suppress
from pathlib import Path

from cogward_cli.main import OPTIONS
from cogward_cli.output import note
from cogward_proto.errors import RefusedError
from cogward_settings import documents
from cogward_settings.loading import load_settings
from cogward_settings.settings import Settings


def settings(**flags: object) -> Settings:
    return load_settings(config=OPTIONS.config, data=OPTIONS.data, log_level=OPTIONS.log_level, **flags)


def last_settings() -> Settings:
    """With no config named, that of the last server, so that a waiting run goes on under the policy it began with."""
    usual = settings()
    last = usual.data_folder / "last-config"
    if OPTIONS.config or os.environ.get("COGWARD_CONFIG") or not last.exists():
        return usual
    config = last.read_text("utf-8")
    if not Path(config).is_file():
        return usual
    return load_settings(config=config, data=usual.data, log_level=OPTIONS.log_level)


def mention_unread(used: Settings) -> None:
    """A config can start programs, so one that came with a folder is never read unasked."""
    here = Path("config.yaml")
    if used.config is None and here.is_file():
        with suppress(RefusedError):  # It is another program's.
            if documents.load(here, Settings).value != Settings():
                note("This folder's config.yaml is not in use; if you trust it, add --config config.yaml")
