"""Builds images on the engine that the environment names, with no registry. Each function returns a tag.

A tag is the hash of what went into it, so nothing is built twice. The stand-ins for `postgres` and `nats`
hold this machine's Debian packages, and start as the official images do.
"""

import fcntl
import hashlib
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import docker
import pytest

from cogward_cli.embedded import programs

ROOT = Path(__file__).parents[2]
SANDBOX = ROOT / "services/executor/cogward_executor/sandbox/image"
_STAND_INS = ROOT / "tests/deploy/stand_ins"
_CACHE = Path(sys.prefix) / "images"


@contextmanager
def _alone(name):
    _CACHE.mkdir(exist_ok=True)
    with (_CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _below(folder, name):
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {f"{name}/{path.relative_to(folder)}": path for path in found}


def _build(name, files, **arguments):
    """`files` is the build context: each name in it, and the file here that it comes from."""
    arguments["BASE"] = docker_image()
    with closing(docker.from_env(timeout=600)) as engine, _alone(name):
        digest = hashlib.sha256(repr((arguments, engine.images.get(arguments["BASE"]).id)).encode())
        for inside, path in sorted(files.items()):
            digest.update(inside.encode() + hashlib.sha256(path.read_bytes()).digest())
        tag = f"localhost/{name}:{digest.hexdigest()[:12]}"
        if engine.api.images(tag):
            return tag
        with tempfile.TemporaryFile() as context:
            with tarfile.open(fileobj=context, mode="w", dereference=True) as tar:
                for inside, path in sorted(files.items()):
                    tar.add(path, inside)
            context.seek(0)
            options = {"buildargs": arguments, "network_mode": "none", "forcerm": True, "rm": True}
            log = list(
                engine.api.build(fileobj=context, custom_context=True, tag=tag, decode=True, **options)
            )
        assert "error" not in log[-1], "".join(line.get("stream") or line.get("error", "") for line in log)
        return tag


def _wheels():
    requirements = ROOT / "requirements.txt"
    folder = _CACHE / f"wheels-{hashlib.sha256(requirements.read_bytes()).hexdigest()[:12]}"
    with _alone("wheels"), closing(docker.from_env()) as engine:
        if not folder.exists():
            asked = ["python3", "-c", "import platform; print(platform.python_version())"]
            version = engine.containers.run(docker_image(), asked, remove=True, network_mode="none")
            draft = tempfile.mkdtemp(dir=_CACHE)
            download = [
                "download",
                "-qq",
                "--only-binary",
                ":all:",
                "--python-version",
                version.decode().strip(),
            ]
            for wanted in (["--no-deps", "-r", requirements], ["hatchling"]):
                subprocess.run([sys.executable, "-m", "pip", *download, "-d", draft, *wanted], check=True)
            Path(draft).rename(folder)
    return folder


@cache
def cogward():
    docker_image()
    files = {name: ROOT / name for name in ("Dockerfile", "pyproject.toml", "README.md", "requirements.txt")}
    for pattern in ("proto/cogward_*", "libs/*/cogward_*", "services/*/cogward_*"):
        for package in ROOT.glob(pattern):
            files |= _below(package, package.relative_to(ROOT))
    return _build("cogward", files | _below(_wheels(), "wheels"))


@cache
def sandbox():
    return _build(
        "cogward-sandbox", {"Dockerfile": SANDBOX / "Dockerfile"}, PROGRAMS="python3:python3 node:nodejs"
    )


def _stand_in(name, binaries, more, **arguments):
    """The binaries go with the libraries that they load, but for libc's, which the base image has."""
    linked = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=False).stdout
    libraries = [
        Path(path) for path in re.findall(r"=> (/\S+)", linked) if not re.search(r"/lib[cm]\.so", path)
    ]
    files = {f"root{path.parent.resolve()}/{path.name}": path for path in (*binaries, *libraries)}
    files["root/usr/local/bin/docker-entrypoint.sh"] = _STAND_INS / f"{name}.sh"
    return _build(name, files | more | {"Dockerfile": _STAND_INS / f"{name}.Dockerfile"}, **arguments)


@cache
def postgres():
    """As `postgres:15`: POSTGRES_USER, _DB, _PASSWORD or _PASSWORD_FILE, and PGDATA. Its user is 999."""
    docker_image()
    home = max(Path("/usr/lib/postgresql").iterdir(), key=lambda version: int(version.name))
    binaries = [home / "bin" / name for name in ("postgres", "initdb", "pg_isready", "psql")]
    modules = [path for path in (home / "lib").glob("*.so") if "llvm" not in path.name]
    shared = Path("/usr/share/postgresql") / home.name
    more = {inside: path for inside, path in _below(shared, f"root{shared}").items() if "/man/" not in inside}
    return _stand_in("postgres", [*binaries, *modules], more, PROGRAMS=str(home / "bin"))


@cache
def nats():
    """As `nats:alpine`: flags for nats-server or a whole command, with sh and wget."""
    docker_image()
    return _stand_in("nats", [Path(programs.find(name)) for name in ("nats-server", "wget")], {})


def docker_image():
    """An image with the three runtimes, on the engine that the environment names."""
    if not os.environ.get("DOCKER_HOST"):
        pytest.skip("DOCKER_HOST names no Docker engine")
    return os.environ.get("SANDBOX_BASE_IMAGE", "localhost/base:test")
