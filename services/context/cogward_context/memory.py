"""An agent's memory as a whole: reading it from an outside store, and erasing it with its source."""

from collections.abc import Collection, Iterable
from uuid import UUID

from cogward_context.store import store_of
from cogward_log.database import Db
from cogward_log.transactions import transaction
from cogward_node.handlers import every, handles
from cogward_node.node import Node
from cogward_proto import context as proto
from cogward_proto.callers import SYSTEM, Caller
from cogward_proto.context import Document, DocumentErased, DocumentSaved, NoteCalls, Reader, Recollection
from cogward_proto.messages import Nothing
from cogward_views import agents, context
from cogward_views.deletions import Deletions
from cogward_views.documents import PostgresStore
from cogward_views.edits.documents import changing


async def _last_seen(db: Db, places: Collection[str]) -> dict[str, int]:
    query = "select path, version from unnest($1::text[]) place join context.documents on context.within(path, place)"
    return {row[0]: row[1] for row in await db.fetch(query, list(places))}


async def _notice(node: Node, places: Collection[str], documents: list[Document]) -> None:
    """Record what was saved or deleted outside Cogward, so that what depends on a document's text hears of it."""
    seen, found = await _last_seen(node.db, places), {one.path: one.version for one in documents}
    # What Postgres still holds from before the store was changed was never there, so it has not been deleted.
    gone = [path for path in seen.keys() - found.keys() if not await PostgresStore().current(node.db, path)]
    for path in (*gone, *(path for path, version in found.items() if seen.get(path) != version)):
        async with transaction(node.db, SYSTEM) as outer:
            tx = await changing(outer, path)
            if (await _last_seen(tx.db, [path])).get(path) != seen.get(path):
                continue
            if path in found:
                await tx.append(DocumentSaved(path=path, version=found[path]))
            elif not await node.part(store_of).current(tx.db, path):  # It may be newer than our reading.
                await tx.append(DocumentErased(path=path))


@handles(proto.RECALL)
async def recall(node: Node, caller: Caller, reader: Reader) -> Recollection:
    places = await context.origins(
        node.db, caller.here, await agents.agent(node.db, caller.here, str(reader.agent))
    )
    documents = await node.part(store_of).read(node.db, places)
    await _notice(node, places, documents)
    return Recollection(context.recalled(places, documents))


async def _erase(node: Node, caller: Caller, doomed: Iterable[str]) -> None:
    for path in doomed:
        async with transaction(node.db, caller) as outer:
            tx = await changing(outer, path)
            await node.part(store_of).erase(tx, path, None)


@handles(proto.ERASE_NOTES)
async def erase_notes(node: Node, caller: Caller, asked: NoteCalls) -> Nothing:
    """A note is a copy of the call that made it, so it is forgotten with the call."""
    query = "select distinct path from context.versions v join context.documents using (path) where cause = any($1)"
    saved = [row[0] for row in await node.db.fetch(query, asked.calls)]
    await _erase(node, caller, (path for path in saved if context.home_of(path) == caller.here))
    return Nothing()


async def _clear(node: Node, workspace: UUID) -> bool:
    folder = await context.folder(node.db, workspace)
    if seen := await _last_seen(node.db, [folder]):
        listed = await node.part(store_of).listed(node.db, folder, "", 2**31)
        await _erase(node, SYSTEM, [*(found.path for found in listed if found.path not in seen), *seen])
    return True


@every(1)
async def erase_deleted_workspaces(node: Node) -> None:
    await node.part(Deletions).sweep(_clear)
