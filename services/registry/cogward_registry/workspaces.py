"""Workspaces."""

import posixpath
from pathlib import PurePosixPath
from uuid import UUID

import msgspec

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction, change, transaction
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto import workspaces as proto
from cogward_proto.agents import ORCHESTRATOR, CreateAgent
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing, changed_fields, new_id
from cogward_proto.workspaces import (
    CreateWorkspace,
    UpdateWorkspace,
    Workspace,
    WorkspaceDeleted,
    WorkspaceSaved,
)
from cogward_registry import agents
from cogward_settings.settings import Settings
from cogward_views import workspaces

_ROLE = (
    "You are the orchestrator of a Cogward workspace. Do what the person asks, using your tools on the "
    "workspace's files; paths are relative to its root. For larger jobs, create workers, wire them and "
    "delegate. A call may be denied or rejected: do not try to get around that, and say what you could not do."
)


def _checked_root(root: str, caller: Caller, settings: Settings) -> str:
    if not caller.is_admin:
        raise RefusedError("forbidden", "only an admin can point a workspace at a folder")
    root = posixpath.normpath(root)
    if not any(PurePosixPath(root).is_relative_to(folder) for folder in settings.workspace.roots):
        raise RefusedError("forbidden", f"{root} is not under workspace.allowed_roots; add it in config.yaml")
    return root


async def _save(tx: Transaction, saved: WorkspaceSaved) -> None:
    if workspaces.as_id(saved.name):
        raise RefusedError("invalid", "a workspace's name must not look like an id")
    query = "select exists (select from registry.workspaces where name = $1 and id <> $2)"
    if await tx.db.fetchval(query, saved.name, tx.caller.here):
        raise RefusedError("conflict", f"the name {saved.name!r} is taken; choose another")
    await tx.append(saved)


async def create(tx: Transaction, settings: Settings, command: CreateWorkspace, owner: UUID) -> Transaction:
    """Returns the transaction as seen from inside the new workspace."""
    id_ = new_id()
    tx = tx.within(id_)
    await tx.revise(id_)
    saved = WorkspaceSaved(
        name=command.name,
        description=command.description,
        owner=owner,
        root=command.root and _checked_root(command.root, tx.caller, settings),
        hidden=list(proto.DEFAULT_HIDDEN) if command.hidden is None else command.hidden,
        shard=id_.int % settings.executor.shards,
    )
    await _save(tx, saved)
    await agents.create(tx, CreateAgent(name=ORCHESTRATOR, role=_ROLE, model=command.model))
    return tx


async def update(tx: Transaction, settings: Settings, command: UpdateWorkspace) -> None:
    old = await workspaces.workspace(tx.db, tx.caller.here)
    new = msgspec.structs.replace(old, **changed_fields(command))
    if new == old:
        return
    if old.root and not set(old.hidden) <= set(new.hidden) and not tx.caller.is_admin:
        raise RefusedError("forbidden", "only an admin can uncover paths in a folder that an admin attached")
    root = _checked_root(new.root, tx.caller, settings) if new.root and new.root != old.root else new.root
    await _save(
        tx,
        WorkspaceSaved(
            name=new.name,
            description=new.description,
            owner=new.owner_id,
            root=root,
            hidden=new.hidden,
            shard=new.shard,
        ),
    )


@handles(proto.CREATE_WORKSPACE)
async def create_workspace(node: Node, caller: Caller, command: CreateWorkspace) -> Workspace:
    if not command.model:
        raise RefusedError("invalid", "a workspace needs a model; see `cogward models list`")
    async with transaction(node.db, caller) as tx:
        inside = await create(tx, node.settings, command, caller.person)
        return await workspaces.workspace(tx.db, inside.caller.here, caller.user)


@handles(proto.UPDATE_WORKSPACE)
async def update_workspace(node: Node, caller: Caller, command: UpdateWorkspace) -> Workspace:
    async with change(node.db, caller) as tx:
        await update(tx, node.settings, command)
        return await workspaces.workspace(tx.db, caller.here, caller.user)


@handles(proto.DELETE_WORKSPACE)
async def delete_workspace(node: Node, caller: Caller, _: Nothing) -> Nothing:
    async with change(node.db, caller) as tx:
        workspace = await workspaces.workspace(tx.db, caller.here)
        await tx.append(WorkspaceDeleted(name=workspace.name))
    return Nothing()


@projects(WorkspaceSaved)
async def _saved(db: Db, record: Record[WorkspaceSaved]) -> None:
    event = record.event
    await db.execute(
        """insert into registry.workspaces values ($1, $2, $3, $4, $5, $6, $7, $8) on conflict (id)
        do update set name = $2, description = $3, owner_id = $4, root = $5, hidden = $6""",
        record.workspace, event.name, event.description, event.owner, event.root, event.hidden, event.shard, record.at,
    )  # fmt: skip


@projects(WorkspaceDeleted)
async def _deleted(db: Db, record: Record[WorkspaceDeleted]) -> None:
    await db.execute("delete from registry.workspaces where id = $1", record.workspace)
