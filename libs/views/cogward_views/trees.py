"""A run tree's state, folded from its events. Pure: all pending work is derived from this."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from uuid import UUID

from cogward_proto.calls import Outcome
from cogward_proto.messages import Text
from cogward_proto.replays import CallReplayed
from cogward_proto.run_events import (
    ApprovalAnswered,
    ApprovalRequested,
    CallDecided,
    CallEvent,
    CallFinished,
    CallRequested,
    CallReset,
    Delegated,
    Ending,
    ModelReplied,
    Output,
    RunClaimed,
    RunEvent,
    RunFinished,
    RunParked,
    RunQueued,
    RunReleased,
    StepEvent,
)
from cogward_views.texts import text_of


@dataclass(slots=True, eq=False)
class OpenCall:
    id: UUID
    run: UUID
    tool: str
    exclusive: bool
    arguments: str | None  # None once forgotten.
    attempt: int = 0
    started: CallDecided | None = None
    approval: ApprovalRequested | None = None
    answer: ApprovalAnswered | None = None

    @classmethod
    def of(cls, event: CallRequested) -> "OpenCall":
        return cls(event.call, event.run, event.tool, event.exclusive, text_of(event.content))

    @property
    def key(self) -> str:
        return f"{self.id.int:x}.{self.attempt}"

    @property
    def waiting(self) -> bool:
        return self.approval is not None and self.answer is None

    @property
    def approved(self) -> str | None:
        """The digest that a person approved."""
        granted = self.answer is not None and self.answer.answer == "approved"
        return self.approval.content.digest if granted and self.approval and self.approval.content else None


@dataclass(slots=True, eq=False)
class OpenRun:
    id: UUID
    agent: UUID | None
    parent: "OpenRun | None"
    events: list[RunEvent]
    calls: dict[UUID, OpenCall] = field(default_factory=dict)  # In the order of their requests.
    steps: int = 0
    last: ModelReplied | CallFinished | None = None

    @property
    def chain(self) -> list[UUID]:
        """The agents that delegated down to this run."""
        return [*self.parent.chain, self.parent.agent] if self.parent and self.parent.agent else []


def clear_to_start(calls: Iterable[OpenCall]) -> Iterator[OpenCall]:
    """The calls that need not wait for an earlier one. An exclusive call runs alone, in its turn."""
    for n, call in enumerate(calls):
        if n == 0 or not call.exclusive:
            yield call
        if call.exclusive:
            return


class Tree:
    def __init__(self, id_: UUID, workspace: UUID, queued: RunQueued) -> None:
        self.id = id_
        self.workspace = workspace
        self.queued = queued
        self.root = OpenRun(id_, queued.agent, None, [queued])
        self.runs = {id_: self.root}  # Those that are open.
        self.version = 1
        self.owner: str | None = None
        self.ending: Ending | None = None
        self.tainted = queued.untrusted
        self.model_calls = 0
        self.root_has_model = queued.kind in ("chat", "replay")

    def apply(self, event: RunEvent) -> None:
        self.version += 1
        if isinstance(event, StepEvent):
            self._step(event)
        elif isinstance(event, RunClaimed):
            self.owner = event.runner
        elif isinstance(event, RunParked | RunReleased):
            self.owner = None
        elif isinstance(event, RunFinished):
            self.ending, self.owner = event.status, None
            self.runs.clear()

    def _step(self, event: StepEvent) -> None:
        if isinstance(event, Delegated):
            self.runs[event.run] = OpenRun(event.run, event.agent, self.runs[event.parent], [])
        run = self.runs[event.run]
        run.events.append(event)
        if isinstance(event, ModelReplied):
            run.steps += 1
            run.last = event
            self.model_calls += 1
        elif isinstance(event, CallRequested):
            run.calls[event.call] = OpenCall.of(event)
        elif isinstance(event, CallFinished):
            del run.calls[event.call]
            run.last = event
            self.runs.pop(event.call, None)
            self.tainted |= event.untrusted
        elif isinstance(event, CallEvent):
            _advance(run.calls[event.call], event)
        elif isinstance(event, CallReplayed):
            run.last = None  # The reply before it is no answer.

    def is_open(self, call: OpenCall) -> bool:
        return call.run in self.runs and call.id in self.runs[call.run].calls

    def started(self) -> list[OpenCall]:
        return [call for run in self.runs.values() for call in run.calls.values() if call.started]

    def closing(self, calls: Iterable[OpenCall], outcome: Outcome, why: str) -> Iterator[RunEvent]:
        """Events that give these calls, and all that they delegated, their one result."""
        for call in calls:
            if child := self.runs.get(call.id):
                yield from self.closing(child.calls.values(), outcome, why)
            if call.waiting and call.approval:
                yield ApprovalAnswered(
                    run=call.run, call=call.id, approval=call.approval.approval, answer="closed"
                )
            fate = (
                "It had started and was told to stop; it may have taken effect."
                if call.started
                else "It did not run."
            )
            content = Output(f"{why} {fate}")
            yield CallFinished(run=call.run, call=call.id, tool=call.tool, outcome=outcome, content=content)

    def finishing(self, status: Ending, error: str | None = None) -> list[RunEvent]:
        why = "The run was cancelled." if status == "cancelled" else "The run failed."
        closing = self.closing(self.root.calls.values(), "cancelled", why)
        replay = self.queued.kind == "replay"
        return [*closing, RunFinished(status=status, replay=replay, content=Text(error) if error else None)]


def _advance(call: OpenCall, event: CallEvent) -> None:
    if isinstance(event, CallDecided):
        call.started = event if event.start else None
    elif isinstance(event, ApprovalRequested):
        call.approval, call.answer = event, None
    elif isinstance(event, ApprovalAnswered):
        call.answer = event
    elif isinstance(event, CallReset):
        call.started = None
        call.attempt += 1
        if event.why == "relinked":
            call.arguments = text_of(event.content)
        if event.why != "not_started":
            call.approval = call.answer = None  # An approval covers exact content, once.


def fold(id_: UUID, workspace: UUID, events: list[RunEvent]) -> Tree:
    assert isinstance(events[0], RunQueued)
    tree = Tree(id_, workspace, events[0])
    for event in events[1:]:
        tree.apply(event)
    return tree
