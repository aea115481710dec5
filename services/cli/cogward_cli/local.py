"""The settings of the install on this machine."""

import os
from pathlib import Path

from cogward_cli.main import OPTIONS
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
