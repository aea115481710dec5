"""The sampling that a run's sender asked for. It holds for the orchestrator alone."""

import msgspec
from msgspec.structs import replace

from cogward_proto.agents import Agent, Sampling
from cogward_runner.prompting import Conversation
from cogward_views import models
from cogward_views.definitions import Definitions


async def sampled(definitions: Definitions, agent: Agent, asked: Sampling | None) -> Agent:
    """A sender can shorten replies, but cannot lift the agent's or the model's limit."""
    if asked is None:
        return agent
    if asked.max_tokens:
        provider, model = await definitions.read(models.route, agent.model)
        most = agent.sampling.max_tokens or model.max_output or models.window_of(provider, model) // 4
        asked = replace(asked, max_tokens=asked.max_tokens if asked.max_tokens <= most else None)
    return replace(agent, sampling=replace(agent.sampling, **msgspec.to_builtins(asked)))


class SampledConversation(Conversation):
    async def _frame(self, definitions: Definitions) -> None:
        await super()._frame(definitions)
        if self.run.parent is None:
            self.agent = await sampled(definitions, self.agent, self.lease.tree.queued.sampling)
