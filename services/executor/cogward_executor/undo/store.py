"""Where undo's copies are kept, and for how long.

`undo/WORKSPACE/RUN/` holds a run's journal and the earlier contents that it names, by digest.
`undo/WORKSPACE/latest/` holds the contents that the last command found, so that the next one need copy
only what is new. A run takes hard links to those, and so any folder can be dropped by itself.
"""

import asyncio
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import msgspec

from cogward_executor.folders import kept_folder, store_folder
from cogward_node.handlers import every, handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.files import FileKind
from cogward_proto.messages import Nothing
from cogward_proto.undo import DROP_COPIES, MAX_UNDO_STORE, UNDO_DAYS, DropCopies
from cogward_settings.settings import Settings

LATEST = "latest"


class State(msgspec.Struct, frozen=True, array_like=True):
    kind: FileKind
    mode: int
    stamp: str  # Size and time of change. It survives a rename.
    digest: str | None  # None for a folder, and for a file that was not read.


def same(one: State | None, other: State | None) -> bool:
    if one is None or other is None:
        return one is other
    if one.kind != other.kind or one.kind == "folder":
        return one.kind == other.kind
    contents = one.digest == other.digest if one.digest and other.digest else one.stamp == other.stamp
    return contents and one.mode == other.mode


class Change(msgspec.Struct, frozen=True, array_like=True, tag="change"):
    path: str
    before: State | None
    after: State | None


class Gap(msgspec.Struct, frozen=True, array_like=True, tag="gap"):
    """Why a call's changes are not known. A later entry for the call replaces it."""

    call: str
    why: str | None


def copies_of(settings: Settings, workspace: UUID, run: object) -> Path:
    return kept_folder(settings, workspace, "undo") / str(run)


def append(folder: Path, entries: Iterable[Change | Gap]) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "journal").open("ab", buffering=0) as file:
        file.write(b"\n" + msgspec.json.Encoder().encode_lines(list(entries)))


def journal(folder: Path) -> Iterator[Change | Gap]:
    decoder = msgspec.json.Decoder(Change | Gap)
    with suppress(FileNotFoundError), (folder / "journal").open("rb") as file:
        for line in file:
            with suppress(msgspec.DecodeError):  # Empty, or cut short by a crash.
                yield decoder.decode(line)


@handles(DROP_COPIES)
async def drop_copies(node: Node, caller: Caller, command: DropCopies) -> Nothing:
    for name in (*command.runs, LATEST):
        await asyncio.to_thread(shutil.rmtree, copies_of(node.settings, caller.here, name), True)
    return Nothing()


def prune(store: Path, most: int = MAX_UNDO_STORE) -> None:
    """Keep the newest folders that fit."""
    oldest, size = time.time() - UNDO_DAYS * 86_400, 0
    with suppress(FileNotFoundError):  # Something was dropped meanwhile; the next round will do.
        for changed, folder in sorted(
            ((each.stat().st_mtime, each) for each in store.glob("*/*")), reverse=True
        ):
            size += sum(status.st_size // status.st_nlink for status in map(Path.stat, folder.iterdir()))
            if changed < oldest or size > most:
                shutil.rmtree(folder, ignore_errors=True)


@every(300)
async def prune_copies(node: Node) -> None:
    await asyncio.to_thread(prune, store_folder(node.settings, "undo"))
