"""Saving and erasing documents. Each command is a function of a transaction."""

from uuid import UUID

from cogward_boundaries.redaction import redact
from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import INSTALL, Record
from cogward_log.transactions import Transaction
from cogward_proto.context import (
    LIBRARY,
    MAX_INSTRUCTION,
    DeleteDocument,
    DocumentErased,
    DocumentRef,
    DocumentSaved,
    ListedDocument,
    SaveDocument,
)
from cogward_proto.errors import RefusedError
from cogward_views import context
from cogward_views import document_paths as paths
from cogward_views.documents import Store

_COMMONS = UUID(int=2)  # The scope of the documents that belong to no workspace.


async def lock(tx: Transaction, path: str) -> None:
    """Saves and bindings of a path take turns, so that a save knows everyone who reads it."""
    await tx.revise(context.home_of(path) or _COMMONS)


async def changing(tx: Transaction, path: str) -> Transaction:
    """Revise every workspace that reads a path. Returns the transaction as seen from the path's own."""
    await lock(tx, path)
    query = "select distinct workspace from context.bindings where path = any($1) order by 1"
    for (workspace,) in await tx.db.fetch(query, list(context.places_of(path))):
        await tx.revise(workspace)
    return tx.within(context.home_of(path))


def _check_version(path: str, current: int, expected: int | None) -> None:
    if expected is not None and expected != current:
        now = f"is at version {current}" if current else "does not exist"
        raise RefusedError("conflict", f"{path} {now}; read it again before you change it")


async def _check_author(tx: Transaction, path: str) -> None:
    """Other workspaces may follow an instruction, so it is not for everyone to change."""
    if context.in_library(path) and not tx.caller.is_admin:
        query = "select creator from context.documents where path = $1"
        if await tx.db.fetchval(query, path) != tx.caller.person:
            raise RefusedError(
                "forbidden", "only its author or an admin changes an instruction; use a new name"
            )


async def _check_new(tx: Transaction, store: Store, path: str) -> None:
    home, above = context.home_of(path), list(context.places_of(path))[1:]
    if len(above) < (2 if home else 1):
        raise RefusedError("invalid", "a document lies in a folder, as in team/style.md")
    if home and (folder := await context.folder(tx.db, home)) not in above:
        raise RefusedError("invalid", f"that workspace's folder is {folder}")
    query = "select path from context.documents where path = any($1)"
    if document := await tx.db.fetchval(query, above):
        raise RefusedError("conflict", f"{document} is a document, so it cannot be a folder")
    parts = path.split("/")[2:]
    is_branch = home and (parts in (["shared"], ["agents"]) or (len(parts) == 2 and parts[0] == "agents"))
    if is_branch or await store.listed(tx.db, path, "", 1):
        raise RefusedError("conflict", f"{path} is a folder; name a document in it")


async def save(tx: Transaction, store: Store, command: SaveDocument) -> ListedDocument:
    path, text = paths.reachable(tx.caller, command.path), redact(command.text)
    if context.in_library(path) and len(text) > MAX_INSTRUCTION:
        raise RefusedError(
            "too_large", f"an instruction has at most {MAX_INSTRUCTION:,} characters; split it"
        )
    tx = await changing(tx, path)
    current = await store.current(tx.db, path)
    _check_version(path, current, command.if_version)
    if not current:
        await _check_new(tx, store, path)
        if context.in_library(path) and not await store.listed(tx.db, LIBRARY, "", 1):
            await tx.revise(INSTALL)  # Every agent is now offered the library's tools.
    elif await store.text(tx.db, path, current) == text:
        return ListedDocument(path, current)
    else:
        await _check_author(tx, path)
    return ListedDocument(path, await store.put(tx, path, text, current))


async def _existing(tx: Transaction, store: Store, path: str) -> int:
    if not (current := await store.current(tx.db, path)):
        raise RefusedError("not_found", f"there is no document {path}")
    await _check_author(tx, path)
    return current


async def delete(tx: Transaction, store: Store, command: DeleteDocument) -> None:
    """Erases every version."""
    path = paths.reachable(tx.caller, command.path)
    tx = await changing(tx, path)
    _check_version(path, await _existing(tx, store, path), command.if_version)
    await store.erase(tx, path, None)


async def erase_version(tx: Transaction, store: Store, command: DocumentRef) -> None:
    path = paths.reachable(tx.caller, command.path)
    tx = await changing(tx, path)
    if command.version == await _existing(tx, store, path):
        raise RefusedError("conflict", "that is the current version; save a new one, or delete the document")
    if await store.text(tx.db, path, command.version or 0) is None:
        raise RefusedError("not_found", f"{path} has no version {command.version}")
    await store.erase(tx, path, command.version)


@projects(DocumentSaved)
async def _saved(db: Db, record: Record[DocumentSaved]) -> None:
    await db.execute(
        """with kept as (insert into context.versions values ($3, $1, $2, $5))
        insert into context.documents values ($1, $2, $3, $4)
        on conflict (path) do update set version = $2, event = $3""",
        record.event.path, record.event.version, record.id, record.actor, record.cause,
    )  # fmt: skip


@projects(DocumentErased)
async def _erased(db: Db, record: Record[DocumentErased]) -> None:
    """Its bindings go with it, or whoever next takes the name would write into those agents' prompts."""
    if record.event.version is None:
        await db.execute(
            """with unbound as (delete from context.bindings where path = $1)
            delete from context.documents where path = $1""",
            record.event.path,
        )
