"""Where a workspace's files are, and what is out of every tool's reach."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from uuid import UUID

from cogward_node.node import Node
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError
from cogward_settings.settings import Settings


def protected(settings: Settings) -> list[Path]:
    """Real paths, which need not exist. A kept workspace is the one part of the data folder in reach."""
    audit = settings.audit
    named = (settings.config, settings.policy.path, audit.path, audit.beside, audit.checkpoints)
    paths = [settings.data_folder, settings.secrets_folder, *(Path(path) for path in named if path)]
    # Where one is a link, the link counts too: replacing it would change what is read at the next start.
    real = (each for path in paths for each in (path.resolve(), path.parent.resolve() / path.name))
    return list(dict.fromkeys(real))


def protected_within(settings: Settings, root: Path) -> list[str]:
    """Those that lie inside a workspace, as paths from its root."""
    return [str(path.relative_to(root)) for path in protected(settings) if path.is_relative_to(root)]


Store = Literal["workspaces", "undo", "mcp"]


def store_folder(settings: Settings, store: Store) -> Path:
    """It has a folder for each workspace, named by id, which goes when the workspace is deleted."""
    return settings.data_folder.resolve() / store


def kept_folder(settings: Settings, workspace: UUID, store: Store = "workspaces") -> Path:
    return store_folder(settings, store) / str(workspace)


@dataclass(frozen=True, slots=True)
class Root:
    path: Path
    protected: tuple[str, ...]
    status: os.stat_result


def _attached(settings: Settings, root: str) -> Path:
    path = Path(os.path.realpath(root))
    allowed = settings.workspace.roots
    if str(path) != root and not any(map(path.is_relative_to, allowed)):  # The registry saw only the name.
        raise RefusedError(
            "forbidden", "the workspace's folder is a link that leaves workspace.allowed_roots"
        )
    if any(map(path.is_relative_to, protected(settings))):
        raise RefusedError("forbidden", "the workspace's folder lies in Cogward's data folder; move it out")
    return path


class Roots:
    """Checks each root once, and again whenever its name has come to mean another folder."""

    def __init__(self, node: Node) -> None:
        self._settings = node.settings
        self._checked: dict[str | UUID, Root] = {}
        self.deleted: set[UUID] = set()

    def open(self, place: Place) -> tuple[Root, int]:
        """With a descriptor of the very folder that was checked, for the caller to close."""
        if place.workspace in self.deleted:
            raise RefusedError("not_found", "this workspace has been deleted")
        key = place.root or place.workspace
        if (root := self._checked.get(key)) and (descriptor := _open_same(root)) is not None:
            return root, descriptor
        root = self._checked[key] = self._check(place)
        if (descriptor := _open_same(root)) is None:
            raise RefusedError("not_found", "the workspace's root is not a folder that Cogward can open")
        return root, descriptor

    def _check(self, place: Place) -> Root:
        settings = self._settings
        path = _attached(settings, place.root) if place.root else kept_folder(settings, place.workspace)
        try:
            if place.root in (None, settings.workspace.root):
                path.mkdir(parents=True, exist_ok=True)
            return Root(path, tuple(protected_within(settings, path)), path.lstat())
        except OSError as error:
            raise RefusedError("not_found", f"the workspace's folder: {error.strerror}") from None


def _open_same(root: Root) -> int | None:
    try:
        descriptor = os.open(root.path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return None
    if os.path.samestat(os.fstat(descriptor), root.status):
        return descriptor
    os.close(descriptor)
    return None


def root_of(node: Node, place: Place) -> Path:
    """The real path of the workspace's folder. One that Cogward keeps is made on first use."""
    root, descriptor = node.part(Roots).open(place)
    os.close(descriptor)
    return root.path
