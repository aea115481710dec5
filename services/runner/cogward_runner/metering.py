"""A model call on behalf of a run: what the person's teams allow, its budgets, and its cost."""

from dataclasses import dataclass
from functools import partial
from uuid import UUID

from msgspec.structs import replace

from cogward_node.node import Node
from cogward_proto.agents import Agent
from cogward_proto.errors import RefusedError
from cogward_proto.models import Model, Provider
from cogward_proto.prompts import Prompt
from cogward_runner.budgeting import ask_within_budgets
from cogward_runner.lease import Lease
from cogward_runner.models import OnText, Reply
from cogward_runner.models.asking import ask_once, with_retries
from cogward_runner.models.connections import RemoteModelError
from cogward_runner.models.keys import learn_keys
from cogward_runner.models.servers import ModelServers
from cogward_telemetry import tracing
from cogward_views import budgets, models
from cogward_views.definitions import Definitions
from cogward_views.prices import cost_of


@dataclass(frozen=True, slots=True)
class _Terms:
    """Worked out once for a revision, so that a call under no budget asks nobody."""

    provider: Provider
    model: Model
    budgeted: bool
    kept_local_by: str | None  # A team.


async def _learn_keys(_: Definitions, node: Node) -> None:
    """A new key moves the revision, so it is redacted from here on even if its announcement was lost."""
    await learn_keys(node)


async def _terms(definitions: Definitions, node: Node, person: UUID, name: str) -> _Terms:
    await definitions.derive(_learn_keys, node)
    provider, model = await definitions.read(models.route, name)
    kept_local_by = None
    for team, limits in (await definitions.read(models.team_limits, person)).items():
        if limits.models is not None and name not in limits.models:
            choices = ", ".join(limits.models[:10]) or "none"
            raise RefusedError("forbidden", f"the team {team} may not use {name}; its models are: {choices}")
        if limits.local_only:
            provider, kept_local_by = replace(provider, allow_remote=False), team
    return _Terms(provider, model, bool(await definitions.read(budgets.applying, person)), kept_local_by)


async def _ask(lease: Lease, terms: _Terms, agent: Agent, prompt: Prompt, on_text: OnText) -> Reply:
    server = await lease.node.part(ModelServers).of(terms.provider)
    ask = partial(ask_within_budgets, lease) if terms.budgeted else ask_once
    attempt = partial(ask, server, terms.model, agent.sampling, prompt, on_text)
    try:
        return await with_retries(terms.provider, attempt, on_text)
    except RemoteModelError:
        if terms.kept_local_by is None:
            raise
        message = f"{agent.model} is remote, and the team {terms.kept_local_by} may use only local models"
        raise RefusedError("forbidden", message) from None


def _described(terms: _Terms, agent: Agent, reply: Reply) -> tracing.Attributes:
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": terms.provider.kind.removesuffix("-compatible"),
        "gen_ai.request.model": terms.model.model,
        "gen_ai.agent.name": agent.name,
        "gen_ai.usage.input_tokens": reply.usage.input_tokens if reply.usage else None,
        "gen_ai.usage.output_tokens": reply.usage.output_tokens if reply.usage else None,
    }


async def metered_reply(
    lease: Lease, agent: Agent, prompt: Prompt, on_text: OnText
) -> tuple[Reply, float | None]:
    terms = await (await lease.definitions()).derive(_terms, lease.node, lease.tree.queued.user, agent.model)
    with tracing.span("runner", f"chat {terms.model.model}", "CLIENT"):
        reply = await _ask(lease, terms, agent, prompt, on_text)
        if tracing.is_on():
            tracing.note(_described(terms, agent, reply))
    return reply, cost_of(terms.model.prices, reply.usage)
