"""What every sandbox offers: one process tree, reached through streams."""

import asyncio
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal, Self

from cogward_boundaries.paths import MOUNT
from cogward_executor.sandbox.masks import Folder
from cogward_executor.sandbox.owners import Owner
from cogward_proto.sandboxes import Ceilings
from cogward_settings.sandbox import GearCeilings
from cogward_settings.settings import Settings

Channel = Literal["stdout", "stderr"]
NOBODY = 65534
SCRATCH = "/scratch"  # The working folder of a job with no workspace. It is empty, and dies with the job.
HOME = "/home/sandbox"
TEMPORARY = "/tmp"  # noqa: S108
CHUNK = 65536


@dataclass(frozen=True, kw_only=True)
class Job:
    argv: Sequence[str]
    cwd: str = "."  # From the workspace's root.
    env: Mapping[str, str] = field(default_factory=dict)  # Added to the allow-listed environment.
    network: bool = False
    home: Path | None = None  # A folder of the executor's, kept between jobs, to be HOME.
    operators: bool = False  # The operator named the program, so show it wherever it is installed.
    terminal: tuple[int, int] | None = None  # Rows and columns.
    gear: bool = False  # It gets the gears' ceilings.

    def starts_in(self, folder: Folder | None) -> str:
        """Its working folder, as the sandbox shows it."""
        return posixpath.normpath(f"{MOUNT}/{self.cwd}") if folder else SCRATCH

    def in_memory(self, folder: Folder | None) -> list[str]:
        """The folders that start empty and die with it."""
        return [TEMPORARY, *([] if folder else [SCRATCH]), *([] if self.home else [HOME])]


class Process(ABC):
    """Closing it ends everything that it started."""

    def __init__(self) -> None:
        self.exits = AsyncExitStack()
        self.stopped_for: str | None = None  # Why the sandbox ended it, if it did.
        self._closing: asyncio.Task[None] | None = None

    @abstractmethod
    async def read(self) -> tuple[Channel, bytes] | None:
        """Output in the order of arrival, then None once the program has ended. One reader at a time."""

    @abstractmethod
    async def write(self, data: bytes) -> None:
        """Waits while the program does not read. What a program that has ended is sent is dropped."""

    @abstractmethod
    def close_stdin(self) -> None: ...

    @abstractmethod
    async def resize(self, rows: int, columns: int) -> None: ...

    @abstractmethod
    async def wait(self) -> int:
        """The exit status; 128 and the signal's number if one killed it."""

    @property
    @abstractmethod
    def alive(self) -> bool: ...

    async def close(self) -> None:
        """It finishes even if the caller is cancelled."""
        self._closing = self._closing or asyncio.create_task(self.exits.aclose())
        await asyncio.shield(self._closing)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Sandbox(ABC):
    kind: ClassVar[str]
    isolates: ClassVar[bool] = True
    enforced_by: str | None = None
    caveat: str | None = None  # What the operator has waived, short of the whole sandbox.

    def __init__(self, settings: Settings, owner: Owner) -> None:
        self.settings, self.owner = settings, owner
        self.exits = AsyncExitStack()

    def asked(self, gear: bool) -> GearCeilings:
        return self.settings.sandboxes.gears if gear else self.settings.sandboxes.commands

    @abstractmethod
    async def prepare(self) -> None:
        """Raises a RefusedError that says how to mend it, if it cannot work here."""

    @abstractmethod
    def in_force(self, gear: bool) -> Ceilings: ...

    @abstractmethod
    async def start(self, job: Job, folder: Folder | None) -> Process: ...

    @abstractmethod
    async def reap(self, dead: Owner) -> None:
        """End whatever an executor that died left behind."""
