"""The sections `instructions` and `bindings`: what the agents read."""

from collections.abc import Iterable
from typing import Any

from cogward_log.database import Db
from cogward_log.transactions import Transaction
from cogward_node.node import Node
from cogward_proto import context as proto
from cogward_proto.callers import SYSTEM
from cogward_proto.context import LIBRARY, ContextBinding, ContextBound, ListedDocument, SaveDocument
from cogward_proto.errors import RefusedError
from cogward_registry.blueprints.confinement import check_may_change
from cogward_registry.blueprints.text import File, at
from cogward_views import agents, context, document_paths
from cogward_views.documents import PostgresStore, Store
from cogward_views.edits import bindings, documents

_DEEPEST_PLACE = 4  # As in workspaces/ID/agents/ID.


class _OutsideStore(PostgresStore):
    """Contextverse, through the context service. It cannot join a transaction, so it is only read."""

    def __init__(self, node: Node) -> None:
        self._bus = node.bus

    async def listed(self, _: Db, place: str, after: str, limit: int) -> list[ListedDocument]:
        return (
            await self._bus.ask(proto.LIST_DOCUMENTS, SYSTEM, proto.ListDocuments(place, after, limit))
        ).items

    async def current(self, db: Db, path: str) -> int:
        return next((found.version for found in await self.listed(db, path, "", 1) if found.path == path), 0)

    async def text(self, _: Db, path: str, version: int) -> str | None:
        return (await self._bus.ask(proto.GET_DOCUMENT, SYSTEM, proto.DocumentRef(path, version))).text

    async def put(self, *_: object) -> int:
        raise RefusedError(
            "conflict",
            "Contextverse cannot undo a save, so save this text first, with `cogward instructions save`",
        )


def store_of(node: Node) -> Store:
    return PostgresStore() if node.settings.context.store == "postgres" else _OutsideStore(node)


async def _portable_places(tx: Transaction) -> dict[str, str]:
    """The workspace's own folders, whose real paths hold ids, by how a file spells them."""
    own = await context.branches(tx.db, tx.caller.here)
    return {f"./agents/{name}": branch for name, branch in own.agents.items()} | {".": own.folder}


def _respelt(path: str, spellings: dict[str, str]) -> str:
    """With the longest of its folders that has another spelling replaced."""
    names = path.split("/", _DEEPEST_PLACE)
    folders = ("/".join(names[:depth]) for depth in range(_DEEPEST_PLACE, 0, -1))
    return next((spellings[old] + path[len(old) :] for old in folders if old in spellings), path)


async def instructions(db: Db, store: Store, names: Iterable[str]) -> dict[str, str]:
    """Those of them that are in the library."""
    found = {}
    for name in sorted(names):
        version = await store.current(db, path := f"{LIBRARY}/{name}")
        if version and (text := await store.text(db, path, version)) is not None:
            found[name] = text
    return found


async def read(tx: Transaction, store: Store) -> dict[str, Any]:
    spellings = {real: portable for portable, real in (await _portable_places(tx)).items()}
    bound = await context.bindings(tx.db, tx.caller.here)
    attached = {binding.path.partition("/")[2] for binding in bound if context.in_library(binding.path)}
    portable = [ContextBinding(_respelt(binding.path, spellings), binding.agent) for binding in bound]
    return {
        "instructions": await instructions(tx.db, store, attached),
        "bindings": sorted(portable, key=lambda binding: (binding.path, binding.agent or "")),
    }


async def _bind(tx: Transaction, store: Store, binding: ContextBinding) -> None:
    if context.home_of(binding.path) == tx.caller.here:  # A file holds no memory, so this may not exist yet.
        agent = (await agents.agent(tx.db, tx.caller.here, binding.agent)).id if binding.agent else None
        await tx.append(ContextBound(path=binding.path, agent=agent))
    else:
        await bindings.bind(tx, store, binding)


async def _apply_bindings(tx: Transaction, store: Store, file: File, wanted: list[ContextBinding]) -> None:
    spellings = await _portable_places(tx)
    present, kept = set(await context.bindings(tx.db, tx.caller.here)), set()
    for index, given in enumerate(wanted):
        with at(file, "bindings", index):
            path = document_paths.place(_respelt(given.path, spellings))
            agent = await agents.agent(tx.db, tx.caller.here, given.agent) if given.agent else None
            binding = ContextBinding(path, agent.name if agent else None)
            if binding not in present and binding not in kept:
                await _bind(tx, store, binding)
            kept.add(binding)
    for binding in present - kept:
        await bindings.unbind(tx, binding)


def check_names(file: File) -> None:
    for name in file.value.instructions or ():
        with at(file, "instructions", name):
            document_paths.instruction_path(name)


async def apply(tx: Transaction, store: Store, file: File) -> None:
    """An instruction that the file no longer has stays in the library, where others may use it."""
    wanted = file.value.instructions or {}
    present = await instructions(tx.db, store, wanted)
    for name, text in wanted.items():
        if present.get(name) != text:
            with at(file, "instructions", name):
                await check_may_change(tx, "instruction", path := f"{LIBRARY}/{name}")
                await documents.save(tx, store, SaveDocument(path, text))
    if file.value.bindings is not None:
        await _apply_bindings(tx, store, file, file.value.bindings)
