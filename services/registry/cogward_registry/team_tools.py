"""The orchestrator's tools. They reach the same commands as the API does."""

import msgspec

from cogward_node.calls import Call, runs
from cogward_proto import agents as proto
from cogward_proto.agents import (
    AgentChanges,
    CreateAgent,
    NewWire,
    NewWorker,
    NoArguments,
    UpdateAgent,
    Wire,
    WorkerChanges,
)
from cogward_registry.agents import create_agent, update_agent
from cogward_registry.wires import draw_wire
from cogward_views import agents, models


def _given(arguments: msgspec.Struct) -> dict[str, object]:
    return {name: value for name, value in msgspec.structs.asdict(arguments).items() if value}


@runs(proto.MODELS_LIST)
async def models_list(call: Call, _: NoArguments) -> str:
    return "\n".join(
        f"{model.name} (provider: {model.provider})" for model in await models.models(call.node.db)
    )


@runs(proto.AGENT_LIST)
async def agent_list(call: Call, _: NoArguments) -> str:
    db, here = call.node.db, call.caller.here
    wires = await agents.wires(db, here)
    return "\n".join(
        f"{agent.name} (model: {agent.model}; may delegate to: "
        f"{', '.join(wire.target for wire in wires if wire.source == agent.name) or 'nobody'}): "
        f"{' '.join(agent.role.split())[:200]}"
        for agent in await agents.agents(db, here)
    )


@runs(proto.AGENT_CREATE)
async def agent_create(call: Call, arguments: NewWorker) -> str:
    creator = await agents.calling(call.node.db, call.caller)
    # A trimmed agent must not win its tools back through a worker.
    fields = _given(arguments) | {"role": arguments.role, "tools": creator.tools}
    agent = await create_agent(call.node, call.caller, msgspec.convert(fields, CreateAgent))
    return f"Created {agent.name} on {agent.model}. It needs a wire before anyone can delegate to it."


@runs(proto.AGENT_UPDATE)
async def agent_update(call: Call, arguments: WorkerChanges) -> str:
    changes = msgspec.convert({k: v for k, v in _given(arguments).items() if k != "name"}, AgentChanges)
    agent = await update_agent(call.node, call.caller, UpdateAgent(arguments.name, changes))
    return f"Updated {agent.name}."


@runs(proto.WIRE_CREATE)
async def wire_create(call: Call, arguments: NewWire) -> str:
    wire = await draw_wire(call.node, call.caller, Wire(arguments.source, arguments.target))
    return f"{wire.source} may now delegate to {wire.target}."
