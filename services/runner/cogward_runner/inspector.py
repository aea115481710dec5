"""Shows the prompt that an agent's next run starts from. The code that builds a run's prompt builds it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from cogward_log.records import Record
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.prompts import AgentTurn
from cogward_proto.run_events import CallRequested, ModelReplied, RunQueued
from cogward_proto.threads import INSPECT, Inspect, Inspection, PromptPart, TurnRef, TurnsSummarised
from cogward_runner.preamble import Preamble, current_preamble, prompt_limit, section, tools_text
from cogward_views import agents, models, threads
from cogward_views.definitions import DefinitionsCache
from cogward_views.transcript import Transcript, tokens_in, written_out


def _preamble_parts(role: str, preamble: Preamble) -> Iterator[PromptPart]:
    """The texts of all but the tools, joined, are the system prompt."""
    yield PromptPart(kind="role", name="role", text=role, tokens=tokens_in(role))
    for item in preamble.memory:
        text, document = section(item), item.document
        yield PromptPart(
            kind=item.source,
            name=document.path.rpartition("/")[2],
            text=text,
            tokens=tokens_in(text),
            path=document.path,
            version=document.version,
            binding=item.binding,
        )
    text = tools_text(preamble.tools)
    yield PromptPart(kind="tools", name=f"{len(preamble.tools)} tools", text=text, tokens=tokens_in(text))


def _entries(found: list[Record[Any]]) -> dict[tuple[str, TurnRef], list[int]]:
    """The entries to forget in order to remove each turn."""
    entries, steps = defaultdict[tuple[str, TurnRef], list[int]](list), dict[UUID, int]()
    for record in found:
        match event := record.event:
            case RunQueued():
                entries["user", TurnRef(record.stream, 0)].append(record.id)
            case TurnsSummarised():
                entries["summary", event.through] = [record.id]
            case ModelReplied() | CallRequested():
                step = steps[event.run] = (
                    event.step if isinstance(event, ModelReplied) else steps.get(event.run, 0)
                )
                entries["agent", TurnRef(event.run, step)].append(record.id)
    return entries


def _history_parts(transcript: Transcript, found: list[Record[Any]]) -> Iterator[PromptPart]:
    entries = _entries(found)
    for told in transcript.told:
        name = "summary" if told.summary else "agent" if isinstance(told.turn, AgentTurn) else "user"
        yield PromptPart(
            kind="history",
            name=name,
            text=written_out(told.turn),
            tokens=told.tokens,
            entries=entries[name, told.ref],
        )


@handles(INSPECT)
async def inspect(node: Node, caller: Caller, asked: Inspect) -> Inspection:
    definitions = await node.part(DefinitionsCache).current(caller.here)
    agent = agents.pick(definitions.agents.values(), asked.agent)
    if asked.thread and not agent.orchestrator:
        raise RefusedError("invalid", "a worker sees only its task, never the thread; leave the thread out")
    preamble, transcript, found = await current_preamble(node, definitions, agent), Transcript(), []
    if asked.thread:
        found = await threads.history(node.db, await threads.thread_id(node.db, caller.here, asked.thread))
    for _, run, events in threads.root_runs(found):
        transcript.extend(run, events)
    tokens = preamble.tokens + transcript.tokens
    return Inspection(
        agent=agent.name,
        model=agent.model,
        window=models.window_of(*await definitions.read(models.route, agent.model)),
        tokens=tokens,
        fits=tokens <= await prompt_limit(definitions, agent.id),
        parts=[*_preamble_parts(agent.role, preamble), *_history_parts(transcript, found)],
    )
