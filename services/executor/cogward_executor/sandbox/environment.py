"""The variables that a job gets. Nothing else of the server's environment reaches it."""

import os

from cogward_executor.sandbox.interface import HOME, TEMPORARY, Job
from cogward_settings.settings import Settings

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_ALLOWED = ("LANG", "LC_ALL", "TZ")


def environment(job: Job, settings: Settings, path: str | None) -> dict[str, str]:
    """With no `path`, PATH is left to the image."""
    names = () if job.gear else (*_ALLOWED, *settings.sandboxes.environment)
    return {
        **({"PATH": path} if path else {}),
        "HOME": HOME,
        "TMPDIR": TEMPORARY,
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color" if job.terminal else "dumb",
        **{name: os.environ[name] for name in names if name in os.environ},
        **job.env,
    }
