"""Commands that change documents and bindings. Each revises the workspaces that it touches."""

from cogward_context.store import store_of
from cogward_log.transactions import transaction
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto import context as proto
from cogward_proto.callers import Caller
from cogward_proto.context import ContextBinding, DeleteDocument, DocumentRef, ListedDocument, SaveDocument
from cogward_proto.messages import Nothing
from cogward_views.edits import bindings, documents


@handles(proto.SAVE_DOCUMENT)
async def save_document(node: Node, caller: Caller, command: SaveDocument) -> ListedDocument:
    async with transaction(node.db, caller) as tx:
        return await documents.save(tx, node.part(store_of), command)


@handles(proto.DELETE_DOCUMENT)
async def delete_document(node: Node, caller: Caller, command: DeleteDocument) -> Nothing:
    async with transaction(node.db, caller) as tx:
        await documents.delete(tx, node.part(store_of), command)
    return Nothing()


@handles(proto.ERASE_VERSION)
async def erase_version(node: Node, caller: Caller, command: DocumentRef) -> Nothing:
    async with transaction(node.db, caller) as tx:
        await documents.erase_version(tx, node.part(store_of), command)
    return Nothing()


@handles(proto.BIND)
async def make_binding(node: Node, caller: Caller, command: ContextBinding) -> ContextBinding:
    async with transaction(node.db, caller) as tx:
        return await bindings.bind(tx, node.part(store_of), command)


@handles(proto.UNBIND)
async def remove_binding(node: Node, caller: Caller, command: ContextBinding) -> Nothing:
    async with transaction(node.db, caller) as tx:
        await bindings.unbind(tx, command)
    return Nothing()
