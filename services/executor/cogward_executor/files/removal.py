"""Removes what the executor keeps for deleted workspaces. An attached folder is never among it."""

import asyncio
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import get_args
from uuid import UUID

from cogward_executor.folders import Roots, Store, store_folder
from cogward_node.handlers import every
from cogward_node.node import Node
from cogward_proto.callers import SYSTEM
from cogward_proto.files import LIST_DELETIONS, KnownDeletions
from cogward_settings.settings import Settings


def _remove(folder: Path) -> None:
    for above, names, _ in os.walk(folder):  # Programs leave folders that are read-only.
        for inner in (Path(above, name) for name in names):
            if not inner.is_symlink():
                with suppress(OSError):
                    inner.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _remove_all(settings: Settings, deleted: Collection[UUID]) -> bool:
    """Whether there was anything to remove."""
    names = set(map(str, deleted))
    stores = (store_folder(settings, store) for store in get_args(Store))
    folders = [folder for store in stores for folder in store.glob("*") if folder.name in names]
    for folder in folders:
        _remove(folder)
    return bool(folders)


class _Leftovers:
    def __init__(self, _: Node) -> None:
        self.possible = False  # A call that was under way may have written after the last removal.


@every(3)
async def remove_deleted(node: Node) -> None:
    """Only on the log's word that a workspace was deleted, never because one is unknown."""
    deleted, leftovers = node.part(Roots).deleted, node.part(_Leftovers)
    news = await node.bus.ask(LIST_DELETIONS, SYSTEM, KnownDeletions(len(deleted)))
    deleted.update(news.workspaces)
    if news.workspaces or leftovers.possible:
        leftovers.possible = await asyncio.to_thread(_remove_all, node.settings, deleted)
