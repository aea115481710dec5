"""Sharing a workspace with teams, and handing it to another owner."""

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto import shares as proto
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing
from cogward_proto.shares import SetShare, Transfer, WorkspaceShared, WorkspaceTransferred, WorkspaceUnshared
from cogward_views import people


@handles(proto.SET_SHARE)
async def set_share(node: Node, caller: Caller, command: SetShare) -> Nothing:
    team, access = command.team, command.access
    async with change(node.db, caller) as tx:
        query = "select access from registry.shares where workspace = $1 and team = $2"
        if await tx.db.fetchval(query, caller.here, team) != access:
            await tx.append(
                WorkspaceShared(team=team, access=access) if access else WorkspaceUnshared(team=team)
            )
    return Nothing()


@handles(proto.TRANSFER)
async def transfer(node: Node, caller: Caller, command: Transfer) -> Nothing:
    async with change(node.db, caller) as tx:
        if (owner := await people.user(tx.db, command.owner)).disabled:
            raise RefusedError("conflict", f"{owner.name} is disabled; choose another owner")
        query = "select id from registry.workspaces where (owner_id = $1 or id = $2) and owner_id <> $3"
        for (workspace,) in await tx.db.fetch(query, command.former, caller.workspace, owner.id):
            await tx.within(workspace).append(WorkspaceTransferred(owner=owner.id))
    return Nothing()


@projects(WorkspaceShared)
async def _shared(db: Db, record: Record[WorkspaceShared]) -> None:
    query = "insert into registry.shares values ($1, $2, $3) on conflict (workspace, team) do update set access = $3"
    await db.execute(query, record.workspace, record.event.team, record.event.access)


@projects(WorkspaceUnshared)
async def _unshared(db: Db, record: Record[WorkspaceUnshared]) -> None:
    query = "delete from registry.shares where workspace = $1 and team = $2"
    await db.execute(query, record.workspace, record.event.team)


@projects(WorkspaceTransferred)
async def _transferred(db: Db, record: Record[WorkspaceTransferred]) -> None:
    query = "update registry.workspaces set owner_id = $2 where id = $1"
    await db.execute(query, record.workspace, record.event.owner)
