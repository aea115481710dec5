"""Builds the Docker sandbox's image, from the Dockerfile in the wheel."""

import subprocess
import sys
from importlib.resources import files

from cogward_cli.embedded import programs
from cogward_proto.errors import RefusedError
from cogward_settings.sandbox import SandboxSettings
from cogward_settings.settings import Settings


def _docker_can(*arguments: str) -> bool:
    docker = programs.find("docker")
    return bool(
        docker and not subprocess.run([docker, *arguments], capture_output=True, check=False).returncode
    )


def is_wanted(settings: Settings) -> bool:
    """Whether jobs would go to an engine that is running and lacks the usual image."""
    image = settings.sandboxes.image
    uses_docker = settings.sandbox == "docker" or (settings.sandbox == "auto" and not programs.find("bwrap"))
    return (
        uses_docker
        and image == SandboxSettings().image
        and _docker_can("info")
        and not _docker_can("image", "inspect", image)
    )


def build(settings: Settings, arguments: tuple[str, ...]) -> None:
    if not (docker := programs.find("docker")):
        raise RefusedError("unavailable", "docker is not installed, so the sandbox's image cannot be built")
    folder = files("cogward_executor") / "sandbox" / "image"
    flags = [f"--build-arg={argument}" for argument in arguments]
    command = [docker, "build", *flags, f"--tag={settings.sandboxes.image}", str(folder)]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        raise RefusedError("unavailable", "the sandbox's image could not be built; see the message above")
