"""config.yaml's `model` makes the workspace `default`, whose files are `workspace.root`."""

import logging

from cogward_log import records
from cogward_log.records import INSTALL
from cogward_log.transactions import change
from cogward_node.handlers import on_start
from cogward_node.node import Node
from cogward_proto.agents import AgentChanges, UpdateAgent
from cogward_proto.callers import FIRST_ADMIN, SYSTEM
from cogward_proto.messages import digest_of
from cogward_proto.workspaces import DEFAULT_HIDDEN, ConfigApplied, CreateWorkspace, UpdateWorkspace
from cogward_registry import agents, workspaces
from cogward_registry.models import save_configured_model
from cogward_views.agents import agents as team

log = logging.getLogger(__name__)
_NAME = "default"
# Anyone may take the name while it is free, and must not get the operator's folder by that.
_EXISTING = """select w.id, w.hidden, exists (select from gateway.users where id = w.owner_id and role = 'admin')
        or (select actor is null from log.events where stream = w.id order by id limit 1) as operators
    from registry.workspaces w where w.name = $1"""
_LAST = "where e.stream = $1 and e.type = 'config.applied.v1' order by e.id desc limit 1"


@on_start()
async def apply_config(node: Node) -> None:
    """Only when the config has changed, so that a restart does not undo what people changed since."""
    settings, model = node.settings, node.settings.model.model
    if model is None:
        return
    digest = digest_of([settings.model, settings.workspace])
    root, hidden = settings.workspace.root, [*DEFAULT_HIDDEN, *settings.workspace.hidden]
    async with change(node.db, SYSTEM) as tx:
        existing = await tx.db.fetchrow(_EXISTING, _NAME)
        if existing and [last.event.digest for last in await records.read(tx.db, _LAST, INSTALL)] == [digest]:
            return
        await save_configured_model(tx, settings.model, model)
        if existing and not existing["operators"]:
            log.warning("a member made the workspace `default`, so config.yaml leaves it alone; rename it")
            return
        await tx.append(ConfigApplied(digest=digest))
        if existing is None:
            command = CreateWorkspace(name=_NAME, model=model, root=root, hidden=hidden)
            await workspaces.create(tx, settings, command, FIRST_ADMIN)
            return
        inside = tx.within(existing["id"])
        hidden = list(dict.fromkeys([*existing["hidden"], *settings.workspace.hidden]))
        await workspaces.update(inside, settings, UpdateWorkspace(root=root, hidden=hidden))
        orchestrator = (await team(tx.db, existing["id"]))[0]
        await agents.update(inside, UpdateAgent(orchestrator.name, AgentChanges(model=model)))
