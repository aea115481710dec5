"""Bindings: what an agent reads besides its own branch and the shared one."""

from uuid import UUID

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction
from cogward_proto.context import LIBRARY, ContextBinding, ContextBound, ContextUnbound
from cogward_proto.errors import RefusedError
from cogward_views import agents
from cogward_views import document_paths as paths
from cogward_views.documents import Store
from cogward_views.edits import documents

_THAT_BINDING = "from context.bindings where workspace = $1 and agent is not distinct from $2 and path = $3"


async def _reader(tx: Transaction, binding: ContextBinding) -> UUID | None:
    return (await agents.agent(tx.db, tx.caller.here, binding.agent)).id if binding.agent else None


async def bind(tx: Transaction, store: Store, binding: ContextBinding) -> ContextBinding:
    path = paths.reachable(tx.caller, binding.path)
    if path == LIBRARY:  # Anyone may add to it.
        raise RefusedError("invalid", "attach instructions one at a time, as instructions/NAME")
    await documents.lock(tx, path)
    await tx.revise(tx.caller.here)
    agent = await _reader(tx, binding)
    if not await store.listed(tx.db, path, "", 1):
        raise RefusedError("not_found", f"there is no document at or under {path}; save one first")
    if not await tx.db.fetchval(f"select true {_THAT_BINDING}", tx.caller.here, agent, path):
        await tx.append(ContextBound(path=path, agent=agent))
    return ContextBinding(path, binding.agent or None)


async def unbind(tx: Transaction, binding: ContextBinding) -> None:
    await tx.revise(tx.caller.here)
    path, agent = paths.place(binding.path), await _reader(tx, binding)
    if not await tx.db.fetchval(f"select true {_THAT_BINDING}", tx.caller.here, agent, path):
        raise RefusedError("not_found", f"{path} is not bound to {binding.agent or 'the whole workspace'}")
    await tx.append(ContextUnbound(path=path, agent=agent))


@projects(ContextBound)
async def _bound(db: Db, record: Record[ContextBound]) -> None:
    query = "insert into context.bindings values ($1, $2, $3)"
    await db.execute(query, record.workspace, record.event.agent, record.event.path)


@projects(ContextUnbound)
async def _unbound(db: Db, record: Record[ContextUnbound]) -> None:
    await db.execute(f"delete {_THAT_BINDING}", record.workspace, record.event.agent, record.event.path)
