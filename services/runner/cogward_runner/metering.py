"""A model call on behalf of a run, with its cost."""

from cogward_proto.agents import Agent
from cogward_proto.prompts import Prompt
from cogward_runner.lease import Lease
from cogward_runner.models import OnText, Reply, ask_model
from cogward_views import models


async def metered_reply(
    lease: Lease, agent: Agent, prompt: Prompt, on_text: OnText
) -> tuple[Reply, float | None]:
    definitions = await lease.definitions()
    provider, model = await definitions.read(models.route, agent.model)
    return await ask_model(lease.node, provider, model, agent.sampling, prompt, on_text), None
