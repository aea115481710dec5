"""Agents. Each command is a function of a transaction, so that several can be applied as one."""

import msgspec

from cogward_boundaries.redaction import redact
from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction, change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto import agents as proto
from cogward_proto.agents import MAX_AGENTS, Agent, AgentDeleted, AgentSaved, CreateAgent, UpdateAgent
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Named, Nothing, Text, changed_fields, new_id
from cogward_views import agents, models, workspaces


async def _save(tx: Transaction, agent: Agent) -> Agent:
    taken = """select exists (select from registry.agents
        where workspace = $1 and lower(name collate "C") = $2 and id <> $3)"""
    if await tx.db.fetchval(taken, tx.caller.here, agent.name.lower(), agent.id):
        raise RefusedError("conflict", f"there is already an agent named {agent.name!r}; choose another name")
    if workspaces.as_id(agent.name):  # It could stand in for the agent with that id.
        raise RefusedError("invalid", "an agent's name must not look like an id")
    await models.model(tx.db, agent.model)
    agent = msgspec.structs.replace(agent, role=redact(agent.role))
    await tx.append(
        AgentSaved(
            agent=agent.id,
            name=agent.name,
            orchestrator=agent.orchestrator,
            model=agent.model,
            sampling=agent.sampling,
            tools=agent.tools,
            content=Text(agent.role),
        )
    )
    return agent


async def create(tx: Transaction, command: CreateAgent) -> Agent:
    """A workspace's first agent is its orchestrator."""
    query = (
        "select count(*), min(model) filter (where orchestrator) from registry.agents where workspace = $1"
    )
    ((team, usual_model),) = await tx.db.fetch(query, tx.caller.here)
    if team >= MAX_AGENTS:
        raise RefusedError("conflict", f"a workspace holds at most {MAX_AGENTS} agents; delete one first")
    fields = msgspec.structs.asdict(command)
    fields["model"] = command.model or usual_model
    return await _save(tx, Agent(id=new_id(), slug=command.name, orchestrator=not team, **fields))


async def update(tx: Transaction, command: UpdateAgent) -> Agent:
    old = await agents.agent(tx.db, tx.caller.here, command.agent)
    new = msgspec.structs.replace(old, **changed_fields(command.changes))
    return old if new == old else await _save(tx, new)


async def delete(tx: Transaction, reference: str) -> None:
    agent = await agents.agent(tx.db, tx.caller.here, reference)
    if agent.orchestrator:
        raise RefusedError("conflict", "the orchestrator cannot be deleted; change its role or model instead")
    await tx.append(AgentDeleted(agent=agent.id, name=agent.name))


@handles(proto.CREATE_AGENT)
async def create_agent(node: Node, caller: Caller, command: CreateAgent) -> Agent:
    async with change(node.db, caller) as tx:
        return await create(tx, command)


@handles(proto.UPDATE_AGENT)
async def update_agent(node: Node, caller: Caller, command: UpdateAgent) -> Agent:
    async with change(node.db, caller) as tx:
        return await update(tx, command)


@handles(proto.DELETE_AGENT)
async def delete_agent(node: Node, caller: Caller, command: Named) -> Nothing:
    async with change(node.db, caller) as tx:
        await delete(tx, command.name)
    return Nothing()


@projects(AgentSaved)
async def _saved(db: Db, record: Record[AgentSaved]) -> None:
    event = record.event
    await db.execute(
        """insert into registry.agents values ($1, $2, $3, $3, $4, $5, $6, $7, $8) on conflict (id)
        do update set name = $3, role = $5, model = $6, sampling = $7, tools = $8""",
        event.agent, record.workspace, event.name, event.orchestrator, event.content.text if event.content else "",
        event.model, event.sampling, event.tools,
    )  # fmt: skip


@projects(AgentDeleted)
async def _deleted(db: Db, record: Record[AgentDeleted]) -> None:
    await db.execute("delete from registry.agents where id = $1", record.event.agent)
