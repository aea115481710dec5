"""Documents at the versions that an earlier run read, for its replay."""

from cogward_context.store import store_of
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.context import Document, Recollection
from cogward_proto.replays import RECALL_PAST, PastReader
from cogward_views import agents, context
from cogward_views.context import Origin


@handles(RECALL_PAST)
async def recall_past(node: Node, caller: Caller, reader: PastReader) -> Recollection:
    """Without erased versions, and without what only an admin's binding, since removed, let the agent read."""
    agent, store = await agents.agent(node.db, caller.here, str(reader.agent)), node.part(store_of)
    places, documents = await context.origins(node.db, caller.here, agent), []
    current = {(one.path, one.version): one.text for one in await store.read(node.db, places)}
    for path, version in reader.versions.items():
        if places.keys().isdisjoint(context.places_of(path)):
            if not context.in_library(path) and context.home_of(path) != caller.here:
                continue
            places[path] = Origin("instruction" if context.in_library(path) else "bound_document")
        text = current.get((path, version)) or await store.text(node.db, path, version)
        if text is not None:
            documents.append(Document(path, version, text))
    return Recollection(context.recalled(places, documents))
