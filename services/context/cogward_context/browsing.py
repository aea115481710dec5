"""Reading documents: lists, versions, differences and search."""

import asyncio
from collections.abc import Collection

import msgspec

from cogward_boundaries.diffs import diff
from cogward_context.store import store_of
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto import context as proto
from cogward_proto.callers import Caller
from cogward_proto.context import (
    LIBRARY,
    MAX_FOUND_LINES,
    CompareVersions,
    Document,
    DocumentDiff,
    DocumentMatch,
    DocumentMatches,
    DocumentRef,
    DocumentVersion,
    Instruction,
    ListDocuments,
    ListedDocument,
    SearchDocuments,
    StoreStatus,
)
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing, Page
from cogward_views import document_paths as paths

_EXCERPT = 300
_BATCH = 25  # So many of the longest instructions can be read at once.


@handles(proto.STORE_STATUS)
async def store_status(node: Node, _: Caller, __: Nothing) -> StoreStatus:
    try:
        await node.part(store_of).check()
    except RefusedError as error:
        return StoreStatus(node.settings.context.store, False, error.message)
    return StoreStatus(node.settings.context.store, True)


@handles(proto.LIST_DOCUMENTS)
async def list_documents(node: Node, caller: Caller, asked: ListDocuments) -> Page[ListedDocument]:
    folder = paths.reachable_folder(caller, asked.folder)
    items = await node.part(store_of).listed(node.db, folder, asked.cursor or "", asked.limit)
    return Page(items, items[-1].path if len(items) == asked.limit else None)


@handles(proto.GET_DOCUMENT)
async def get_document(node: Node, caller: Caller, asked: DocumentRef) -> Document:
    path, store = paths.reachable(caller, asked.path), node.part(store_of)
    version = asked.version or await store.current(node.db, path)
    if (text := await store.text(node.db, path, version)) is None:
        what = f"version {version} of" if asked.version else "document"
        raise RefusedError("not_found", f"there is no {what} {path}")
    return Document(path, version, text)


@handles(proto.LIST_VERSIONS)
async def list_versions(node: Node, caller: Caller, asked: DocumentRef) -> Page[DocumentVersion]:
    path = paths.reachable(caller, asked.path)
    if not (versions := await node.part(store_of).history(node.db, path)):
        raise RefusedError("not_found", f"there is no document {path}")
    query = """select v.version, case when v.cause is null then u.name else 'an agent, for ' || u.name end
        from context.versions v join log.events e on e.id = v.event join gateway.users u on u.id = e.actor
        where v.path = $1"""
    authors = {row[0]: row[1] for row in await node.db.fetch(query, path)}
    return Page([msgspec.structs.replace(kept, author=authors.get(kept.version)) for kept in versions])


@handles(proto.COMPARE_VERSIONS)
async def compare_versions(node: Node, caller: Caller, asked: CompareVersions) -> DocumentDiff:
    """By default, the current version against the one before it."""
    new = await get_document(node, caller, DocumentRef(asked.path, asked.new))
    history = await node.part(store_of).history(node.db, new.path)
    before = asked.old or next((kept.version for kept in history if kept.version < new.version), 0)
    old = (await get_document(node, caller, DocumentRef(new.path, before))).text.encode() if before else None
    changes = await asyncio.to_thread(diff, new.path, old, new.text.encode())
    return DocumentDiff(new.path, before, new.version, changes)


def _excerpt(match: DocumentMatch, query: str) -> DocumentMatch:
    if len(match.text) <= _EXCERPT:
        return match
    start = max(0, match.text.lower().find(query.lower()) - _EXCERPT // 3)
    return DocumentMatch(match.path, match.line, f"…{match.text[start : start + _EXCERPT]}…")


async def search(node: Node, query: str, places: Collection[str]) -> DocumentMatches:
    if not (query := query.strip()) or "\x00" in query:
        raise RefusedError("invalid", "give a word or a phrase to search for")
    found = await node.part(store_of).search(node.db, query, places, MAX_FOUND_LINES + 1)
    return DocumentMatches(
        [_excerpt(match, query) for match in found[:MAX_FOUND_LINES]], len(found) > MAX_FOUND_LINES
    )


@handles(proto.SEARCH_DOCUMENTS)
async def search_documents(node: Node, caller: Caller, asked: SearchDocuments) -> DocumentMatches:
    return await search(node, asked.query, [paths.reachable_folder(caller, asked.folder)])


@handles(proto.BROWSE_LIBRARY)
async def browse_library(node: Node, _: Caller, __: Nothing) -> Page[Instruction]:
    store, items, after = node.part(store_of), [], ""
    while batch := await store.listed(node.db, LIBRARY, after, _BATCH):
        after = batch[-1].path
        for found in await store.read(node.db, [listed.path for listed in batch]):
            first_line = found.text.strip().partition("\n")[0][:200].strip()
            items.append(Instruction(found.path.partition("/")[2], found.version, first_line))
    return Page(items)
