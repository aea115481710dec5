"""One model call for one agent in a run."""

import re
import time
from uuid import UUID

from cogward_boundaries.redaction import redact
from cogward_proto.calls import MAX_CALLS
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Text, new_id
from cogward_proto.run_events import CallRequested, ModelReplied, Said
from cogward_proto.runs import Live
from cogward_runner.lease import Lease
from cogward_runner.metering import metered_reply
from cogward_runner.prompting import prompt_for
from cogward_views.toolsets import toolset
from cogward_views.trees import OpenRun

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Thinker:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._streaming: dict[UUID, tuple[int, list[str]]] = {}

    async def think(self, run: OpenRun) -> tuple[ModelReplied, list[CallRequested]]:
        lease = self._lease
        self._check_bounds(run)
        definitions = await lease.definitions()
        await definitions.check_may_work(lease.tree.queued.user)
        agent = definitions.agent(run.agent)
        pieces: list[str] = []
        sent = 0

        async def on_text(text: str | None) -> None:
            nonlocal sent
            if text is None:  # The request is tried again.
                pieces.clear()
                sent = 0
            news = Live(lease.tree.id, run.id, step=run.steps + 1, offset=sent, text=text or "")
            pieces.append(text or "")
            sent += len(text or "")
            await lease.tell(news)

        self._streaming[run.id] = (run.steps + 1, pieces)
        try:
            prompt = await prompt_for(lease, run, agent)
            began = time.monotonic()
            reply, cost = await metered_reply(lease, agent, prompt, on_text)
        finally:
            del self._streaming[run.id]
        if len(reply.calls) > MAX_CALLS:
            raise RefusedError(
                "too_large", f"the model made {len(reply.calls)} calls at once; the limit is {MAX_CALLS}"
            )
        replied = ModelReplied(
            run=run.id,
            agent=agent.id,
            agent_name=agent.name,
            model=agent.model,
            step=run.steps + 1,
            ms=round((time.monotonic() - began) * 1000),
            usage=reply.usage,
            cost=cost,
            truncated=reply.truncated,
            content=Said(redact(reply.text), reply.reasoning),
        )
        tools = await toolset(definitions, agent.id)
        return replied, [
            CallRequested(
                run=run.id,
                call=new_id(),
                tool=name if _TOOL_NAME.fullmatch(name) else "invalid_tool_name",  # It is logged for good.
                exclusive=name not in tools or tools[name].exclusive,
                content=Text(redact(arguments)),
            )
            for name, arguments in reply.calls
        ]

    def _check_bounds(self, run: OpenRun) -> None:
        bounds = self._lease.node.settings.runs
        if run.steps >= bounds.model_calls:
            message = f"the agent used its {bounds.model_calls} model calls without an answer"
            raise RefusedError("conflict", f"{message}; ask it to go on, or raise runs.model_calls")
        if self._lease.tree.model_calls + len(self._streaming) >= bounds.tree_model_calls:
            message = f"the team used its {bounds.tree_model_calls} model calls for this run"
            raise RefusedError("conflict", f"{message}; ask it to go on, or raise runs.tree_model_calls")

    async def retell(self) -> None:
        """Send the text so far again, for a watcher who came in mid-reply."""
        lease = self._lease
        await lease.tell(Live(lease.tree.id))
        for run, (step, pieces) in list(self._streaming.items()):
            if text := "".join(pieces):
                await lease.tell(Live(lease.tree.id, run, step=step, text=text))
