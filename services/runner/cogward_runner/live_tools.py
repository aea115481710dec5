"""An ordinary run's calls: policy decides them, and their owners run them."""

from collections.abc import Iterator
from functools import partial

from cogward_proto.run_events import CallRequested, RunEvent
from cogward_runner.deciding import decide, stop_revoked
from cogward_runner.dispatch import Dispatcher
from cogward_runner.loop import Job
from cogward_views.trees import OpenRun, clear_to_start


class LiveTools(Dispatcher):
    async def take(self, run: OpenRun, step: list[RunEvent], calls: list[CallRequested]) -> None:
        await decide(self, run, [], [*step, *calls])

    def pending(self, run: OpenRun) -> Iterator[tuple[object, OpenRun, Job]]:
        for call in run.calls.values():
            if call.started and call.id not in self.lease.tree.runs:
                yield call, run, partial(self.see_through, call)
        if due := [call for call in clear_to_start(run.calls.values()) if not (call.started or call.waiting)]:
            yield run, run, partial(decide, self, run, due)

    async def stop_revoked(self) -> None:
        await stop_revoked(self.lease)
