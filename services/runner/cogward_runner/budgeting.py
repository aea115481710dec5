"""One request to a model under a budget: reserved before it is sent, and settled however it ends."""

import asyncio
import random
import time
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from cogward_node.node import Node
from cogward_proto.agents import Sampling
from cogward_proto.budgets import MAX_BUDGET_WAIT, RESERVE, SETTLE, Reserve, Settle
from cogward_proto.errors import RefusedError
from cogward_proto.messages import new_id
from cogward_proto.models import Model, Provider
from cogward_proto.prompts import Prompt
from cogward_proto.run_events import Usage
from cogward_runner.lease import Lease
from cogward_runner.models import OnText, Reply, request_body
from cogward_runner.models.asking import ask_once
from cogward_runner.models.failures import ModelError
from cogward_runner.models.servers import ModelServer
from cogward_views.models import output_of
from cogward_views.prices import cost_of

_PREAMBLE = 600  # Tokens for what a chat template adds, such as how to call tools.
_UNUSED = Usage(0, 0)


@dataclass(frozen=True)
class _Counted:
    """A prompt, with what the provider counted for it and its reply."""

    prompt: Prompt
    size: int
    tokens: int

    def starts(self, later: Prompt) -> bool:
        same_frame = (later.system, later.tools) == (self.prompt.system, self.prompt.tools)
        return same_frame and later.turns[: len(self.prompt.turns)] == self.prompt.turns


def _counted(_: Node) -> WeakKeyDictionary[Lease, dict[tuple[Provider, Model, str], _Counted]]:
    return WeakKeyDictionary()


async def _reserve(lease: Lease, asked: Reserve) -> int:
    deadline, pause = time.monotonic() + MAX_BUDGET_WAIT, 0.02
    while (output := (await lease.node.bus.ask(RESERVE, lease.caller, asked)).output_tokens) is None:
        if time.monotonic() > deadline:
            raise RefusedError("busy", "other model calls have reserved all of the budget; try again later")
        await asyncio.sleep(pause * random.uniform(0.5, 1))  # noqa: S311
        pause = min(2 * pause, 1)
    return output


async def ask_within_budgets(
    lease: Lease, server: ModelServer, model: Model, sampling: Sampling, prompt: Prompt, on_text: OnText
) -> Reply:
    node, provider = lease.node, server.provider
    known, key = node.part(_counted).setdefault(lease, {}), (provider, model, prompt.system)
    # No token is shorter than a byte. What the provider has counted before needs no such caution.
    size, before = len(request_body(provider, model, Sampling(), prompt)), known.get(key)
    asked = Reserve(
        id=new_id(),
        run=lease.tree.id,
        runner=node.bus.process,
        model=model.name,
        prices=model.prices,
        input_tokens=before.tokens + size - before.size
        if before and before.starts(prompt)
        else size + _PREAMBLE,
        output_tokens=sampling.max_tokens or output_of(provider, model),
    )
    usage: Usage | None = _UNUSED
    try:
        bounded = replace(sampling, max_tokens=await _reserve(lease, asked))
        usage = None
        reply = await ask_once(server, model, bounded, prompt, on_text)
        usage = reply.usage
    except ModelError as error:
        usage = None if error.billable else _UNUSED
        raise
    finally:
        # A task of its own outlasts a cancel. If it never arrives, the reservation stays counted.
        used = Settle(id=asked.id, usage=usage, cost=cost_of(model.prices, usage))
        settling = node.spawn(node.bus.ask(SETTLE, lease.caller, used))
    await asyncio.wait([settling], timeout=5)
    if usage:
        known[key] = _Counted(prompt, size, usage.input_tokens + usage.output_tokens)
    return reply
