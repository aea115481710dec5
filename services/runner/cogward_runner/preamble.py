"""What comes before the turns in a prompt: the role, the documents that the agent reads, and its tools."""

from dataclasses import dataclass
from typing import NamedTuple, get_args
from uuid import UUID

import msgspec

from cogward_node.node import Node
from cogward_proto.agents import Agent
from cogward_proto.callers import Caller
from cogward_proto.context import OFFERED_WITH, RECALL, Reader, Recalled, Source, Stock
from cogward_proto.messages import digest_of
from cogward_proto.prompts import Prompt, ToolOffer
from cogward_runner.offers import offered
from cogward_views import context, models
from cogward_views.definitions import Definitions
from cogward_views.transcript import Transcript, tokens_in

_HEADINGS: dict[Source, str] = {
    "instruction": "Instruction",
    "bound_document": "Document",
    "shared_memory": "Shared memory",
    "own_memory": "Your memory",
}


class Offers(NamedTuple):
    """An agent's tools, and what there is for its context tools to work on."""

    tools: list[ToolOffer]
    stocks: set[Stock]

    def given(self, memory: list[Recalled]) -> list[ToolOffer]:
        stocks: set[Stock] = {*self.stocks, "memory"} if memory else self.stocks
        return [t for t in self.tools if t.name not in OFFERED_WITH or OFFERED_WITH[t.name] & stocks]


@dataclass(frozen=True)
class Preamble:
    memory: list[Recalled]
    versions: dict[str, int]
    digest: str  # Of `versions`; empty where there is no memory.
    system: str
    offers: Offers
    tools: list[ToolOffer]
    tokens: int

    def prompt(self, transcript: Transcript) -> Prompt:
        return Prompt(self.system, self.tools, transcript.turns)


def section(item: Recalled) -> str:
    return f"\n\n## {_HEADINGS[item.source]}: {item.document.path.rpartition('/')[2]}\n{item.document.text}"


def tools_text(tools: list[ToolOffer]) -> str:
    return msgspec.json.encode(tools).decode()


def preamble_of(agent: Agent, memory: list[Recalled], offers: Offers) -> Preamble:
    versions = {item.document.path: item.document.version for item in memory}
    digest = digest_of(versions)[:24] if memory else ""
    system, tools = agent.role + "".join(map(section, memory)), offers.given(memory)
    tokens = tokens_in(system) + tokens_in(tools_text(tools))
    return Preamble(memory, versions, digest, system, offers, tools, tokens)


async def offers_of(definitions: Definitions, agent: UUID) -> Offers:
    tools = await offered(definitions, agent)
    if definitions.settings.context.store != "postgres":  # It may hold what Cogward has not seen.
        return Offers(tools, set(get_args(Stock)))
    return Offers(
        tools, await context.stocks(definitions.db, definitions.workspace.id, definitions.agent(agent))
    )


async def _from_postgres(definitions: Definitions, agent_id: UUID) -> Preamble:
    agent = definitions.agent(agent_id)
    places = await context.origins(definitions.db, definitions.workspace.id, agent)
    memory = context.recalled(places, await context.stored(definitions.db, places))
    return preamble_of(agent, memory, await offers_of(definitions, agent_id))


async def current_preamble(node: Node, definitions: Definitions, agent: Agent) -> Preamble:
    """An outside store can change with no new revision, so it is asked every time."""
    if node.settings.context.store == "postgres":
        return await definitions.derive(_from_postgres, agent.id)
    recalled = await node.bus.ask(RECALL, Caller(workspace=definitions.workspace.id), Reader(agent.id))
    return preamble_of(agent, recalled.items, await definitions.derive(offers_of, agent.id))


async def prompt_limit(definitions: Definitions, agent_id: UUID) -> int:
    """How many tokens a prompt may take. The rest of the window is for the reply, and for error in our count."""
    agent = definitions.agent(agent_id)
    window = models.window_of(*await definitions.read(models.route, agent.model))
    return window - max(window // 4, min(agent.sampling.max_tokens or 0, window // 2))
