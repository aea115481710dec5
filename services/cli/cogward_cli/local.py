"""The settings of the install on this machine."""

from cogward_cli.main import OPTIONS
from cogward_settings.loading import load_settings
from cogward_settings.settings import Settings


def settings(**flags: object) -> Settings:
    return load_settings(config=OPTIONS.config, data=OPTIONS.data, log_level=OPTIONS.log_level, **flags)
