"""What shapes a prompt besides messages and calls: memory, trimming, forgetting and forks; and the inspector."""

from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.context import ContextBinding, ListedDocument, Source
from cogward_proto.messages import Command, Event, Line, Message, Text
from cogward_proto.run_events import ModelUsed, StepEvent
from cogward_proto.runs import Thread
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import Json


class TurnRef(Message, frozen=True):
    """A run's message (step 0), or one of its replies with that reply's calls."""

    run: UUID
    step: int


class Listing(Message, frozen=True):
    """Where to find a MemoryRead that lists every document."""

    tree: UUID
    digest: str


class MemoryRead(StepEvent, frozen=True, kw_only=True, tag="memory.read.v1"):
    """The documents in the run's prompt from here on. With `base`, only those that differ; 0 is for one gone."""

    digest: str
    count: int
    versions: dict[str, int] = {}
    base: Listing | None = None


class Reasoning(Message, frozen=True):
    state: Json  # Opaque; sent back only to the model that made it.


class ReasoningKept(StepEvent, frozen=True, kw_only=True, tag="reasoning.kept.v1"):
    """It may quote anything before it, so it lies apart from its reply and can be erased alone."""

    step: int
    ms: int  # With `step`, names the reply, even if a crash made the model answer twice.
    signed: bool = False  # The provider refuses it once anything before it has changed.
    content: Reasoning | None = None


class ResultsShortened(StepEvent, frozen=True, kw_only=True, tag="results.shortened.v1"):
    through: TurnRef
    keep: int  # Bytes of each result.
    content: Text | None = None  # For people.


class TurnsSummarised(ModelUsed, frozen=True, kw_only=True, tag="model.summarised.v1"):
    """The summary stands for everything from the thread's start, until it is erased."""

    through: TurnRef
    content: Text | None = None


class EntryForgotten(Event, frozen=True, kw_only=True, tag="entry.forgotten.v1"):
    run: UUID
    entry: int
    erased: list[int]


class ThreadForgotten(Event, frozen=True, kw_only=True, tag="thread.forgotten.v1"):
    thread: UUID
    erased: int


class RunsForgotten(Event, frozen=True, kw_only=True, tag="runs.forgotten.v1"):
    """A deleted workspace's runs, up to the one whose first event is `through`; with none, all of them."""

    erased: int
    through: int | None = None


class ThreadForked(Event, frozen=True, kw_only=True, tag="thread.forked.v1"):
    """A fork copies nothing, so what is forgotten in its source is forgotten in it."""

    thread: UUID
    run: UUID
    entry: int
    name: str | None = None


class EntryRef(Command, frozen=True):
    entry: int


class ThreadRef(Command, frozen=True):
    thread: UUID


class Erased(Message, frozen=True):
    entries: int


class NewFork(Command, frozen=True):
    name: Annotated[Line, Meta(min_length=1)] | None = None


class ForkThread(Command, frozen=True):
    entry: int
    name: str | None


class Inspect(Command, frozen=True):
    agent: Line
    thread: Line | None


class PromptPart(Message, frozen=True, kw_only=True, omit_defaults=True):
    """Edit or remove a part through its `path`, its `binding` or its `entries`; the role and tools are the agent's."""

    kind: Literal["role", "tools", "history"] | Source
    name: str
    text: str
    tokens: int  # An estimate.
    path: str | None = None
    version: int | None = None
    binding: ContextBinding | None = None
    entries: list[int] = []


class Inspection(Message, frozen=True, kw_only=True):
    agent: str
    model: str
    window: int
    tokens: int
    fits: bool  # If not, the next run first shortens or summarises the history.
    parts: list[PromptPart]


class RunMemory(Message, frozen=True):
    """What one agent in a run tree read. It has a second item if its memory was edited while it ran."""

    run_id: UUID
    entry_id: int
    documents: list[ListedDocument]


FORGET_ENTRY = Endpoint("runner.v1.entry.forget", EntryRef, Erased, timeout=90)
FORGET_THREAD = Endpoint("runner.v1.thread.forget", ThreadRef, Erased, timeout=90)
FORK_THREAD = Endpoint("runner.v1.thread.fork", ForkThread, Thread)
INSPECT = Endpoint("runner.v1.prompt.inspect", Inspect, Inspection, timeout=90)
