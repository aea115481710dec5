"""Triggers: schedules and webhooks that start runs for the person who made them."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from cogward_proto.limits import MIB, limit
from cogward_proto.messages import (
    MAX_REMARK,
    Command,
    Event,
    Line,
    Message,
    Name,
    Named,
    Nothing,
    Page,
    Prose,
)
from cogward_proto.runs import Run, RunRef, Status
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import Json

MAX_TRIGGERS = limit("Triggers in one workspace", 200, "triggers", "409")
MAX_HOOK_BODY = limit("A webhook's body", MIB, "bytes", "413")
MAX_HOOK_RATE = limit("Deliveries to one webhook in a minute; 60 unless raised", 6000, "deliveries", "429")
MAX_CALLBACK_TRIES = limit("Tries to deliver one callback", 150, "tries", "given up, after about a day")

TriggerKind = Literal["schedule", "webhook"]
Task = Annotated[Prose, Meta(min_length=1)]
CallbackUrl = Annotated[str, Meta(max_length=MAX_REMARK)]
HookRate = Annotated[int, Meta(ge=1, le=MAX_HOOK_RATE)]


class TriggerTerms(Command, frozen=True, kw_only=True):
    message: Task  # What the orchestrator is told. A webhook's body follows it.
    thread: Line | None = None  # Without one, each run gets a new thread.
    callback: CallbackUrl | None = None  # Told how each run ended.
    cron: Line | None = None  # With it the trigger is a schedule; without, a webhook.
    timezone: Line = "UTC"
    catch_up: bool = True  # After a downtime, fire once for all that was missed.
    input_schema: Json | None = None
    per_minute: HookRate = 60
    answers: bool = False  # Whoever holds the key may wait for the run's answer.


class CreateTrigger(TriggerTerms, frozen=True, kw_only=True):
    name: Name


class TriggerChanges(Command, frozen=True, kw_only=True):
    enabled: bool | UnsetType = UNSET
    message: Task | UnsetType = UNSET
    thread: Line | UnsetType | None = UNSET
    callback: CallbackUrl | UnsetType | None = UNSET
    cron: Line | UnsetType = UNSET
    timezone: Line | UnsetType = UNSET
    catch_up: bool | UnsetType = UNSET
    input_schema: Json | UnsetType | None = UNSET
    per_minute: HookRate | UnsetType = UNSET
    answers: bool | UnsetType = UNSET


class UpdateTrigger(Command, frozen=True):
    name: Line
    changes: TriggerChanges


class Trigger(Message, frozen=True, kw_only=True):
    id: UUID
    name: str
    kind: TriggerKind
    enabled: bool
    creator_id: UUID
    creator: str | None
    created_at: datetime
    message: str
    thread: str | None
    callback: str | None  # Only its creator sees the path, which may hold a secret.
    cron: str | None
    timezone: str
    catch_up: bool
    input_schema: Json | None
    per_minute: int
    answers: bool
    url: str | None  # Where a webhook is posted.
    next_at: datetime | None
    last_run_id: UUID | None
    last_fired_at: datetime | None
    problem: str | None  # Why it cannot fire, or did not the last time.


class KeyedTrigger(Trigger, frozen=True, kw_only=True):
    """Its secrets are shown this once."""

    key: str | None
    callback_secret: str


class Firing(Message, frozen=True, kw_only=True):
    run: Run
    callback: Literal["pending", "delivered", "failed"] | None
    callback_fault: str | None  # What went wrong on the last try.


class ListFirings(Command, frozen=True):
    name: Line
    cursor: str | None
    limit: int


class DeliverHook(Command, frozen=True, kw_only=True):
    trigger: UUID
    key_hash: bytes
    run: UUID
    body: str


class HookAccepted(Message, frozen=True):
    answers: bool


class HookReply(Message, frozen=True, kw_only=True):
    """`status`, `output` and `error` are null unless the trigger `answers`."""

    run_id: UUID
    status: Status | None = None
    output: str | None = None
    error: str | None = None


class TriggerSaved(Event, frozen=True, kw_only=True, tag="trigger.saved.v1"):
    trigger: UUID
    name: str
    kind: TriggerKind
    enabled: bool
    user: UUID
    token: UUID | None = None  # The API token that made it, which it does not outlive.
    content: TriggerTerms | None = None


class TriggerKeyReplaced(Event, frozen=True, kw_only=True, tag="trigger.key_replaced.v1"):
    trigger: UUID
    name: str


class TriggerDeleted(Event, frozen=True, kw_only=True, tag="trigger.deleted.v1"):
    trigger: UUID
    name: str


LIST_TRIGGERS = Endpoint("runner.v1.trigger.list", Nothing, Page[Trigger], repeatable=True)
GET_TRIGGER = Endpoint("runner.v1.trigger.get", Named, Trigger, repeatable=True)
LIST_FIRINGS = Endpoint("runner.v1.trigger.firings", ListFirings, Page[Firing], repeatable=True)
CREATE_TRIGGER = Endpoint("runner.v1.trigger.create", CreateTrigger, KeyedTrigger)
UPDATE_TRIGGER = Endpoint("runner.v1.trigger.update", UpdateTrigger, Trigger)
REPLACE_TRIGGER_KEY = Endpoint("runner.v1.trigger.key", Named, KeyedTrigger)
DELETE_TRIGGER = Endpoint("runner.v1.trigger.delete", Named, Nothing)
FIRE_TRIGGER = Endpoint("runner.v1.trigger.fire", Named, RunRef, timeout=30)
DELIVER_HOOK = Endpoint("runner.v1.trigger.deliver", DeliverHook, HookAccepted, timeout=30, repeatable=True)
