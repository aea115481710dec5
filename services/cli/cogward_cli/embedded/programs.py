"""Finds the programs that `cogward up` starts, where Debian, Homebrew and others put them, and installs them."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from cogward_proto.errors import RefusedError
from cogward_settings.settings import Settings

_HOMEBREW = ("/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew")
_POSTGRES = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    *(f"{prefix}/opt/postgresql@*/bin" for prefix in _HOMEBREW),
)
_OLDEST_POSTGRES = 15
_INSTALLER = Path(__file__).with_name("install-packages.sh")


@dataclass(frozen=True)
class Program:
    name: str
    package: str
    found: str | None
    needed: bool = True  # Whether Cogward cannot start without it.


def find(name: str) -> str | None:
    folders = [*os.get_exec_path(), "/usr/sbin", *(f"{prefix}/bin" for prefix in _HOMEBREW)]
    return shutil.which(name, path=os.pathsep.join(folders))


def postgres_version_of(settings: Settings) -> str | None:
    """The major version that wrote the data folder; only that one can read it."""
    version = settings.data_folder / "postgres" / "data" / "PG_VERSION"
    return version.read_text("utf-8").strip() if version.exists() else None


def find_postgres(major: str | None = None) -> Path | None:
    """The folder of the newest Postgres, or of the version that wrote a data folder."""

    def fits(version: str) -> bool:
        return int(version) >= _OLDEST_POSTGRES and major in (None, version)

    folders = [found.parent for pattern in _POSTGRES for found in Path("/").glob(f"{pattern[1:]}/initdb")]
    versions = {int(re.findall(r"\d+", str(folder))[-1]): folder for folder in folders}
    if usable := [n for n in versions if fits(str(n))]:
        return versions[max(usable)]
    if (initdb := find("initdb")) is None:
        return None
    said = subprocess.run([initdb, "--version"], capture_output=True, text=True, check=False).stdout
    return Path(initdb).resolve().parent if any(map(fits, re.findall(r"\) (\d+)", said)[:1])) else None


def is_given(settings: Settings, url: str) -> bool:
    """Whether the operator has a server of their own for this setting."""
    return bool(getattr(settings, url)) or (settings.secrets_folder / url).exists()


def wanted(settings: Settings) -> list[Program]:
    """What these settings call for. A given database or NATS needs no program here."""
    programs, debian = [], bool(shutil.which("apt-get"))
    if not is_given(settings, "database_url"):
        major = postgres_version_of(settings)
        package = "postgresql" + (f"-{major}" if major else "") if debian else f"postgresql@{major or 17}"
        folder = find_postgres(major)
        programs.append(Program("Postgres", package, str(folder / "postgres") if folder else None))
    if not is_given(settings, "nats_url"):
        programs.append(Program("nats-server", "nats-server", find("nats-server")))
    if sys.platform == "linux" and settings.sandbox in ("auto", "bubblewrap"):
        programs.append(Program("bubblewrap", "bubblewrap", find("bwrap"), needed=False))
    return programs


def absent(settings: Settings) -> list[Program]:
    return [program for program in wanted(settings) if not program.found]


def install(programs: list[Program]) -> bool:
    """The script says what it installs or, lacking the rights, prints the command to run."""
    return not subprocess.run(["sh", _INSTALLER, *(p.package for p in programs)], check=False).returncode


def missing(what: str) -> RefusedError:
    return RefusedError("unavailable", f"{what} is not installed; run `cogward setup`")
