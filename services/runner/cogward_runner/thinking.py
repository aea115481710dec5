"""One model call for one agent in a run."""

import re
import time
from uuid import UUID

from cogward_boundaries.redaction import redact
from cogward_log.database import PASSING_FAULTS
from cogward_proto.calls import MAX_CALLS
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Text, new_id
from cogward_proto.run_events import CallRequested, ModelReplied, RunEvent, Said
from cogward_proto.runs import Live
from cogward_proto.threads import Reasoning, ReasoningKept
from cogward_runner.lease import Lease
from cogward_runner.metering import metered_reply
from cogward_runner.models import ContextOverflowError, OnText, Reply
from cogward_runner.prompting import Conversation
from cogward_runner.trimming import make_room
from cogward_views import models
from cogward_views.toolsets import toolset
from cogward_views.trees import OpenRun

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


async def _ask(conversation: Conversation, on_text: OnText) -> tuple[list[RunEvent], ModelReplied, Reply]:
    """Our count of tokens is an estimate, so a prompt that the provider finds too long is trimmed again."""
    await conversation.refresh()
    if conversation.tokens > conversation.limit:
        await make_room(conversation, conversation.limit)
    while True:
        notes, agent, run = await conversation.record_memory(), conversation.agent, conversation.run
        prompt, began = conversation.preamble.prompt(conversation.transcript), time.monotonic()
        try:
            reply, cost = await metered_reply(conversation.lease, agent, prompt, on_text)
            break
        except ContextOverflowError as error:
            await _shrink(conversation, error)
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
        content=Said(redact(reply.text)),
    )
    if reply.reasoning:
        await _keep_reasoning(conversation, replied, Reasoning(reply.reasoning))
    return notes, replied, reply


async def _shrink(conversation: Conversation, overflow: ContextOverflowError) -> None:
    before = conversation.transcript.tokens
    for room in (before * 2 // 3, before // 3):
        conversation.limit = min(conversation.limit, conversation.preamble.tokens + room)
        await make_room(conversation, conversation.limit)
        if conversation.transcript.tokens < before:
            return
    advice = "nothing more can be trimmed, so send less, or see what fills it with `cogward inspect`"
    raise RefusedError("too_large", f"{overflow.message}; {advice}") from None


async def _keep_reasoning(conversation: Conversation, reply: ModelReplied, reasoning: Reasoning) -> None:
    provider, _ = await (await conversation.lease.definitions()).read(models.route, reply.model)
    signed = provider.kind == "anthropic"
    await conversation.keep(
        ReasoningKept(run=reply.run, step=reply.step, ms=reply.ms, signed=signed, content=reasoning)
    )


class Thinker:
    def __init__(self, lease: Lease, kind: type[Conversation]) -> None:
        self._lease = lease
        self._kind = kind
        self._streaming: dict[UUID, tuple[int, list[str]]] = {}
        self._conversations: dict[UUID, Conversation] = {}
        self._used = lease.tree.model_calls  # It also counts replies that are not yet committed.

    def _conversation(self, run: OpenRun) -> Conversation:
        if run.id not in self._conversations:
            self._conversations = {id_: one for id_, one in self._conversations.items() if one.is_open()}
            self._conversations[run.id] = self._kind(self._lease, run)
        return self._conversations[run.id]

    async def think(self, run: OpenRun) -> tuple[list[RunEvent], ModelReplied, list[CallRequested]]:
        """The events of one step, to be committed together: notes on its prompt, the reply and its calls."""
        lease = self._lease
        definitions = await lease.definitions()
        await definitions.check_may_work(lease.tree.queued.user)
        self._check_bounds(run)
        self._used += 1
        conversation = self._conversation(run)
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
            notes, replied, reply = await _ask(conversation, on_text)
        except PASSING_FAULTS:
            self._used -= 1  # The step is tried again until the database is back.
            raise
        finally:
            del self._streaming[run.id]
        if len(reply.calls) > MAX_CALLS:
            raise RefusedError(
                "too_large", f"the model made {len(reply.calls)} calls at once; the limit is {MAX_CALLS}"
            )
        tools = await toolset(definitions, run.agent)
        return (
            notes,
            replied,
            [
                CallRequested(
                    run=run.id,
                    call=new_id(),
                    # The name is logged for good.
                    tool=name if _TOOL_NAME.fullmatch(name) else "invalid_tool_name",
                    exclusive=name not in tools or tools[name].exclusive,
                    content=Text(redact(arguments)),
                )
                for name, arguments in reply.calls
            ],
        )

    def _check_bounds(self, run: OpenRun) -> None:
        bounds = self._lease.node.settings.runs
        if run.steps >= bounds.model_calls:
            message = f"the agent used its {bounds.model_calls} model calls without an answer"
            raise RefusedError("conflict", f"{message}; ask it to go on, or raise runs.model_calls")
        if self._used >= bounds.tree_model_calls:
            message = f"the team used its {bounds.tree_model_calls} model calls for this run"
            raise RefusedError("conflict", f"{message}; ask it to go on, or raise runs.tree_model_calls")

    async def retell(self) -> None:
        """Send the text so far again, for a watcher who came in mid-reply."""
        lease = self._lease
        await lease.tell(Live(lease.tree.id))
        for run, (step, pieces) in list(self._streaming.items()):
            if text := "".join(pieces):
                await lease.tell(Live(lease.tree.id, run, step=step, text=text))
