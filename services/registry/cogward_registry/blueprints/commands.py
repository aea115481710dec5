"""Export, apply and clone."""

import asyncio
from uuid import UUID

import msgspec

from cogward_log.records import INSTALL
from cogward_log.transactions import Transaction, transaction
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto import blueprints as proto
from cogward_proto.blueprints import ApplyWorkspace, CloneWorkspace, WorkspaceFile, WorkspacePlan
from cogward_proto.callers import Caller
from cogward_proto.context import LIBRARY
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing, Text, digest_of
from cogward_proto.policies import CHECK_POLICY, PolicyDraft
from cogward_proto.workspaces import DEFAULT_HIDDEN, Access, CreateWorkspace, UpdateWorkspace, Workspace
from cogward_registry import workspaces
from cogward_registry.blueprints import budgets, gears, plans, reading, servers, team, text
from cogward_registry.blueprints.text import File, at
from cogward_settings.documents import Document
from cogward_views import policies
from cogward_views import workspaces as views
from cogward_views.edits import documents
from cogward_views.edits.policies import save as save_policy

_CLONED = ("description", "hidden", "orchestrator", "agents", "wires", "gear_grants", "policy")
_SNAPSHOT = "set transaction isolation level repeatable read, read only"


class _UndoError(Exception):
    """Rolls back a transaction that was only a plan."""


async def _read(node: Node, tx: Transaction) -> WorkspaceFile:
    workspace = await views.workspace(tx.db, tx.caller.here)
    return WorkspaceFile(
        name=workspace.name,
        description=workspace.description,
        hidden=None if workspace.hidden == list(DEFAULT_HIDDEN) else workspace.hidden,
        policy=(await policies.saved(tx.db, workspace.id)).text or "",
        **await team.read(tx),
        **await gears.read(tx),
        **await servers.read(tx, node.settings),
        **await budgets.read(tx),
        **await reading.read(tx, reading.store_of(node)),
    )


async def _snapshot(node: Node, caller: Caller) -> WorkspaceFile:
    async with transaction(node.db, caller) as tx:
        await tx.db.execute(_SNAPSHOT)
        return await _read(node, tx)


async def _create(node: Node, tx: Transaction, file: File) -> Transaction:
    query = "select scope = 'full' and workspaces is null from gateway.readers where id = $1"
    if not await tx.db.fetchval(query, tx.caller.reader):
        raise RefusedError(
            "forbidden", f"there is no workspace {file.value.name!r}, and this token cannot make one"
        )
    index, model = team.orchestrator_of(file)
    with at(file, "agents", index):
        command = CreateWorkspace(name=file.value.name, model=model)
        return await workspaces.create(tx, node.settings, command, tx.caller.person)


async def _open(tx: Transaction, id_: UUID, name: str) -> Transaction:
    await tx.revise(id_)
    if (access := await views.access(tx.db, id_, tx.caller.reader)) == Access.NONE:
        raise RefusedError("conflict", f"the name {name!r} is taken; choose another")
    if access < Access.OWN:
        raise RefusedError("forbidden", f"only its owner or an admin can apply a file to {name}")
    return tx.within(id_)


async def _apply(node: Node, tx: Transaction, file: File) -> None:
    wanted = file.value
    given = {key: value for key in ("description", "hidden") if (value := getattr(wanted, key)) is not None}
    with at(file, "hidden"):
        await workspaces.update(tx, node.settings, UpdateWorkspace(**given))
    await team.apply(tx, file)
    await gears.apply(tx, file)
    await servers.apply(tx, node.settings, file)
    await budgets.apply(tx, file)
    await reading.apply(tx, reading.store_of(node), file)
    if isinstance(wanted.policy, str):
        await save_policy(tx, wanted.policy or None)


async def _state(node: Node, tx: Transaction, file: File, *, exists: bool) -> WorkspaceFile:
    """The workspace, with what the file names in the library and the catalog, rather than what it uses of them."""
    state = await _read(node, tx) if exists else WorkspaceFile(name="")
    named = await reading.instructions(tx.db, reading.store_of(node), file.value.instructions or ())
    sources = await gears.latest(tx.db, [gear.name for gear in file.value.gears or ()])
    return msgspec.structs.replace(state, instructions=named, gears=sources)


async def _plan_by_doing(node: Node, tx: Transaction, file: File) -> WorkspacePlan:
    name = file.value.name
    if file.value.gears:
        await tx.revise(INSTALL)
    if file.value.instructions or file.value.bindings:
        await documents.lock(tx, LIBRARY)  # Before the workspace's lock, as a save there takes them.
    if id_ := await tx.db.fetchval("select id from registry.workspaces where name = $1", name):
        tx = await _open(tx, id_, name)
    before = await _state(node, tx, file, exists=bool(id_))
    tx = tx if id_ else await _create(node, tx, file)
    await _apply(node, tx, file)
    changes = plans.changes(before, await _state(node, tx, file, exists=True))
    digest = digest_of([id_, changes])
    return WorkspacePlan(
        workspace=name, workspace_id=tx.caller.here, changes=changes, digest=digest, applied=True
    )


async def _check_policy(node: Node, caller: Caller, file: File) -> None:
    if isinstance(policy := file.value.policy, str) and policy:
        check = await node.bus.ask(CHECK_POLICY, caller, PolicyDraft(text=policy))
        if errors := [problem for problem in check.problems if problem.severity == "error"]:
            raise file.error(
                f"in the policy, at its line {errors[0].message.removeprefix('policy:')}", "policy"
            )


@handles(proto.EXPORT_WORKSPACE)
async def export_workspace(node: Node, caller: Caller, _: Nothing) -> Text:
    return Text(await asyncio.to_thread(text.write, await _snapshot(node, caller)))


@handles(proto.APPLY_WORKSPACE)
async def apply_workspace(node: Node, caller: Caller, command: ApplyWorkspace) -> WorkspacePlan:
    file = await asyncio.to_thread(text.read, command.text, command.file)
    if command.workspace:
        file = Document(msgspec.structs.replace(file.value, name=command.workspace), file.name, file.lines)
    reading.check_names(file)
    await _check_policy(node, caller, file)
    try:
        async with transaction(node.db, caller) as tx:
            plan = await _plan_by_doing(node, tx, file)
            if command.dry_run or not plan.changes:
                raise _UndoError
            if command.digest not in (None, plan.digest):
                raise RefusedError("conflict", "the workspace has changed since that plan; review a new one")
    except _UndoError:
        existing = await node.db.fetchval(
            "select id from registry.workspaces where id = $1", plan.workspace_id
        )
        return msgspec.structs.replace(plan, workspace_id=existing, applied=False)
    return plan


@handles(proto.CLONE_WORKSPACE)
async def clone_workspace(node: Node, caller: Caller, command: CloneWorkspace) -> Workspace:
    """The policy and hidden paths come too: a copy without them would let the same agents do more."""
    original = await _snapshot(node, caller)
    copy = WorkspaceFile(name=command.name, **{key: getattr(original, key) for key in _CLONED})
    file = Document(copy, command.name, {})
    async with transaction(node.db, caller) as tx:
        inside = await _create(node, tx, file)
        await _apply(node, inside, file)
        return await views.workspace(tx.db, inside.caller.here, caller.reader)
