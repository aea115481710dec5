"""The sections `agents` and `wires`."""

from typing import Any

import msgspec

from cogward_log.transactions import Transaction
from cogward_proto.agents import ORCHESTRATOR, AgentChanges, CreateAgent, UpdateAgent
from cogward_proto.errors import did_you_mean
from cogward_registry import agents
from cogward_registry.blueprints.text import File, at, refuse_repeats
from cogward_registry.wires import set_wire
from cogward_views import agents as views


async def read(tx: Transaction) -> dict[str, Any]:
    team = await views.agents(tx.db, tx.caller.here)
    return {
        "orchestrator": None if team[0].name == ORCHESTRATOR else team[0].name,
        "agents": [
            CreateAgent(**{key: getattr(agent, key) for key in CreateAgent.__struct_fields__})
            for agent in team
        ],
        "wires": await views.wires(tx.db, tx.caller.here),
    }


def orchestrator_of(file: File) -> tuple[int, str]:
    """Its place among the agents, and its model."""
    team, name = file.value.agents or [], file.value.orchestrator or ORCHESTRATOR
    names = [agent.name for agent in team]
    if name not in names:
        hint = (
            did_you_mean(name, names)
            or "; add it, or say which agent people talk to, as `orchestrator: NAME`"
        )
        raise file.error(f"`agents` has no {name!r}{hint}", "agents")
    if not (model := team[index := names.index(name)].model):
        raise file.error("the orchestrator needs a `model`; see `cogward models list`", "agents", index)
    return index, model


async def _apply_agents(tx: Transaction, file: File, wanted: list[CreateAgent]) -> None:
    refuse_repeats(file, "agents", names := [agent.name.lower() for agent in wanted])
    first, model = orchestrator_of(file)
    orchestrator, *workers = await views.agents(tx.db, tx.caller.here)
    for worker in workers:
        if worker.name.lower() not in names:
            await agents.delete(tx, worker.name)
    present = {worker.name.lower(): worker for worker in workers} | {names[first]: orchestrator}
    for index in sorted(range(len(wanted)), key=lambda index: index != first):
        agent = msgspec.structs.replace(wanted[index], model=wanted[index].model or model)
        fields = msgspec.structs.asdict(agent)
        with at(file, "agents", index):
            if (old := present.get(names[index])) is None:
                await agents.create(tx, agent)
            elif any(getattr(old, key) != value for key, value in fields.items()):
                await agents.update(tx, UpdateAgent(str(old.id), AgentChanges(**fields)))


async def apply(tx: Transaction, file: File) -> None:
    if file.value.agents is not None:
        await _apply_agents(tx, file, file.value.agents)
    elif file.value.orchestrator:
        raise file.error("`orchestrator` names one of `agents`, so give those too", "orchestrator")
    if (wanted := file.value.wires) is not None:
        present, kept = set(await views.wires(tx.db, tx.caller.here)), set()
        for index, wire in enumerate(wanted):
            with at(file, "wires", index):
                kept.add(wire if wire in present else await set_wire(tx, wire, drawn=True))
        for wire in present - kept:
            await set_wire(tx, wire, drawn=False)
