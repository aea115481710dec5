"""Finds the programs that `cogward up` starts, where Debian, Homebrew and others put them."""

import os
import re
import shutil
from pathlib import Path

from cogward_proto.errors import RefusedError

_POSTGRES = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql@*/bin",
    "/usr/local/opt/postgresql@*/bin",
)
_OLDEST_POSTGRES = 15


def find(name: str) -> str | None:
    return shutil.which(
        name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/opt/homebrew/bin", "/usr/local/bin"])
    )


def find_postgres(major: str | None = None) -> Path | None:
    """The folder of the newest Postgres, or of the version that wrote a data folder."""
    folders = [found.parent for pattern in _POSTGRES for found in Path("/").glob(f"{pattern[1:]}/initdb")]
    versions = {int(re.findall(r"\d+", str(folder))[-1]): folder for folder in folders}
    wanted = [n for n in versions if n >= _OLDEST_POSTGRES and major in (None, str(n))]
    if wanted:
        return versions[max(wanted)]
    return Path(found).resolve().parent if (found := find("initdb")) else None


def missing(what: str) -> RefusedError:
    return RefusedError("unavailable", f"{what} is not installed; run `cogward setup`")
