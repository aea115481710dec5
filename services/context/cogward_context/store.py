"""The store that this install keeps its documents in."""

from cogward_context.contextverse import ContextverseStore
from cogward_node.node import Node
from cogward_views.documents import PostgresStore, Store


def store_of(node: Node) -> Store:
    settings = node.settings.context
    return ContextverseStore(settings) if settings.store == "contextverse" else PostgresStore()
