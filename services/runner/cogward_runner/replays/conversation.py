"""A replayed run's prompt: the role, documents and history that the original began with, and then its own steps."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from uuid import uuid5

from msgspec.structs import replace

from cogward_proto.replays import RECALL_PAST, CallReplayed, PastReader
from cogward_proto.run_events import CallFinished, CallRequested, RunEvent
from cogward_runner.preamble import offers_of, preamble_of, prompt_limit
from cogward_runner.prompting import Conversation
from cogward_runner.replays.originals import Past, past_of
from cogward_runner.sampling import sampled
from cogward_views import threads
from cogward_views.definitions import Definitions
from cogward_views.transcript import Transcript


class PastConversation(Conversation):
    _past: Past

    async def _frame(self, definitions: Definitions) -> None:
        """The tools are today's, since the log does not say which were offered."""
        lease = self.lease
        past = self._past = await past_of(lease)
        role = past.begun.content or past.agent.content
        agent = replace(
            definitions.agent(self.run.agent),
            role=role.text if role else "",
            model=past.begun.model,
            sampling=past.agent.sampling,
        )
        agent = self.agent = await sampled(definitions, agent, past.sampling)
        as_replayed = dataclasses.replace(definitions, agents={agent.id: agent}, _known={})
        self.limit = await prompt_limit(as_replayed, agent.id)
        memory = []
        if past.versions:
            asked = PastReader(agent.id, past.versions)
            memory = (await lease.node.bus.ask(RECALL_PAST, lease.caller, asked)).items
        self.preamble = preamble_of(agent, memory, await definitions.derive(offers_of, agent.id))

    async def _earlier(self) -> Transcript:
        transcript, past = Transcript(), self._past
        if past.thread:
            found = await threads.history(self.lease.node.db, past.thread, 0, past.begun.original.tree_id)
            for _, run, events in threads.root_runs(found):
                transcript.extend(run, events)
        return transcript

    def _told(self, events: list[RunEvent]) -> Iterator[RunEvent]:
        """A replayed call is told as a call and the recorded result. The log never holds it in that form."""
        answered = [event.recorded for event in self.run.events if isinstance(event, CallReplayed)]
        repeats = Counter(
            answered[: len(answered) - sum(isinstance(event, CallReplayed) for event in events)]
        )
        for event in events:
            if isinstance(event, CallReplayed):
                yield from self._as_made(event, repeats[event.recorded])
                repeats[event.recorded] += 1
            else:
                yield event

    def _as_made(self, event: CallReplayed, repeats: int) -> Iterator[CallRequested | CallFinished]:
        """It keeps the original's id, so the same steps give the same prompt; but providers refuse an id twice."""
        assert event.recorded
        recorded = self._past.recording[event.recorded]
        assert recorded.result
        id_ = uuid5(event.recorded, str(repeats)) if repeats else event.recorded
        yield replace(recorded.request, call=id_, content=event.content)
        yield replace(recorded.result, call=id_)
        for more in recorded.follow_ups:
            brought = isinstance(more, CallRequested) and more.within == event.recorded
            yield replace(more, within=id_) if brought else more
