"""A replay's calls. Each is committed with its reply, already answered, so none is ever open to be started."""

from collections.abc import Iterator

from cogward_proto.replays import CallReplayed
from cogward_proto.run_events import CallRequested, RunEvent
from cogward_runner.lease import Lease
from cogward_runner.loop import Job
from cogward_runner.replays.originals import past_of
from cogward_views.definitions import Definitions
from cogward_views.recordings import Matcher
from cogward_views.toolsets import toolset
from cogward_views.trees import OpenCall, OpenRun


class RecordedTools:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._known: tuple[Definitions, Matcher] | None = None

    async def take(self, run: OpenRun, step: list[RunEvent], calls: list[CallRequested]) -> None:
        lease = self._lease
        past, definitions = await past_of(lease), await lease.definitions()
        earlier = [event for event in run.events if isinstance(event, CallReplayed)]
        if self._known is None or self._known[0] is not definitions:
            tools = await toolset(definitions, run.agent)
            self._known = definitions, Matcher(past.recording, tools, definitions.place)
        replayed = list(self._known[1].answers(earlier, calls))
        ending = [] if all(call.recorded for call in replayed) else lease.tree.finishing("succeeded")
        await lease.commit([*step, *replayed, *ending])

    def pending(self, run: OpenRun) -> Iterator[tuple[object, OpenRun, Job]]:
        raise AssertionError(f"the replayed run {run.id} has an open call")

    async def stop_revoked(self) -> None:
        """Nothing runs, so nothing needs stopping."""

    def elapsed(self, call: OpenCall) -> int:
        raise AssertionError(f"the replayed run {call.run} has an open call")
