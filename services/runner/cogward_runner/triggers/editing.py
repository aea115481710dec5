"""Making, changing and deleting triggers. A trigger acts for its creator, so nobody else can alter what it does."""

import hashlib
from datetime import UTC, datetime
from uuid import UUID

from msgspec.structs import asdict, replace

from cogward_boundaries import arguments
from cogward_boundaries.redaction import redact
from cogward_log.transactions import Transaction, transaction
from cogward_node.handlers import every, handles
from cogward_node.node import Node
from cogward_proto import triggers as proto
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Named, Nothing, changed_fields, new_id
from cogward_proto.triggers import KeyedTrigger, Trigger, TriggerKind, TriggerSaved, TriggerTerms
from cogward_proto.workspaces import Access
from cogward_runner.triggers import stored
from cogward_runner.triggers.callbacks import check_allowed
from cogward_runner.triggers.cron import next_due
from cogward_runner.triggers.showing import shown
from cogward_runner.triggers.stored import Stored
from cogward_settings.keys import new_token
from cogward_views import workspaces
from cogward_views.deletions import Deletions

_DEFAULTS = TriggerTerms(message="")
_NOT_FOR = {
    "webhook": ("cron", "timezone", "catch_up"),
    "schedule": ("input_schema", "per_minute", "answers"),
}


def _checked(node: Node, kind: TriggerKind, terms: TriggerTerms) -> TriggerTerms:
    for field in _NOT_FOR[kind]:
        if getattr(terms, field) != getattr(_DEFAULTS, field):
            raise RefusedError("invalid", f"this trigger is a {kind}, so it takes no `{field}`")
    if terms.input_schema is not None:
        arguments.check_values(terms.input_schema)
        arguments.check_schema(terms.input_schema)
    if terms.callback is not None:
        check_allowed(node.settings, terms.callback)
    return replace(terms, message=redact(terms.message))


def _first_due(terms: TriggerTerms) -> datetime | None:
    return None if terms.cron is None else next_due(terms.cron, terms.timezone, datetime.now(UTC))


def _new_key() -> tuple[str, bytes]:
    key = new_token()
    return key, hashlib.sha256(key.encode()).digest()


async def _keyed(node: Node, caller: Caller, name: str, key: str) -> KeyedTrigger:
    trigger = await stored.named(node.db, caller.here, name)
    return KeyedTrigger(
        key=key if trigger.kind == "webhook" else None,
        callback_secret=trigger.callback_secret(node),
        **asdict(await shown(node, caller, trigger)),
    )


async def _take_turn(tx: Transaction) -> None:
    await tx.db.execute(
        "select pg_advisory_xact_lock(hashtext('triggers'), hashtext($1))", str(tx.caller.here)
    )


async def _held(tx: Transaction, name: str, *, to_stop: bool = False) -> Stored:
    """A trigger that the caller may change, locked against firing. The workspace's owner may stop any."""
    await _take_turn(tx)
    caller, trigger = tx.caller, await stored.named(tx.db, tx.caller.here, name)
    await tx.db.execute(
        "select from runner_private.trigger_states where trigger = $1 for no key update", trigger.id
    )
    if to_stop and await workspaces.access(tx.db, caller.here, caller.reader) >= Access.OWN:
        return trigger
    check_own(caller, trigger)
    return trigger


def check_own(caller: Caller, trigger: Stored) -> None:
    if not trigger.belongs_to(caller):
        raise RefusedError(
            "forbidden",
            "only its creator, signed in or with the token that made it, can change or fire a trigger; "
            "the workspace's owner can pause or delete it",
        )


@handles(proto.CREATE_TRIGGER)
async def create_trigger(node: Node, caller: Caller, command: proto.CreateTrigger) -> KeyedTrigger:
    fields, id_, (key, key_hash) = asdict(command), new_id(), _new_key()
    name = fields.pop("name")
    kind: TriggerKind = "webhook" if command.cron is None else "schedule"
    terms = _checked(node, kind, TriggerTerms(**fields))
    async with transaction(node.db, caller) as tx:
        await _take_turn(tx)
        query = "select array(select name from runner.triggers where workspace = $1)"
        if name in (taken := await tx.db.fetchval(query, caller.here)):
            raise RefusedError("conflict", f"there is already a trigger named {name!r}; choose another name")
        if len(taken) >= proto.MAX_TRIGGERS:
            raise RefusedError(
                "conflict", f"a workspace has at most {proto.MAX_TRIGGERS} triggers; delete one"
            )
        await tx.append(
            TriggerSaved(
                trigger=id_,
                name=name,
                kind=kind,
                enabled=True,
                user=caller.person,
                token=caller.token,
                content=terms,
            )
        )
        query = "insert into runner_private.trigger_states values ($1, $2, $3)"
        await tx.db.execute(query, id_, key_hash, _first_due(terms))
    return await _keyed(node, caller, name, key)


@handles(proto.UPDATE_TRIGGER)
async def update_trigger(node: Node, caller: Caller, command: proto.UpdateTrigger) -> Trigger:
    changes = changed_fields(command.changes)
    pausing = changes == {"enabled": False}
    async with transaction(node.db, caller) as tx:
        old = await _held(tx, command.name, to_stop=pausing)
        enabled = changes.pop("enabled", old.enabled)
        terms = _checked(node, old.kind, replace(old.terms, **changes)) if changes else old.terms
        await tx.append(
            TriggerSaved(
                trigger=old.id,
                name=old.name,
                kind=old.kind,
                enabled=enabled,
                user=old.user_id,
                token=old.token,
                content=terms,
            )
        )
        await tx.erase([old.event])
        if (enabled, terms.cron, terms.timezone) != (old.enabled, old.terms.cron, old.terms.timezone):
            due = _first_due(terms)
            query = "update runner_private.trigger_states set due_at = $2, skipped = null where trigger = $1"
            await tx.db.execute(query, old.id, due if enabled else None)
    return await shown(node, caller, await stored.named(node.db, caller.here, old.name))


@handles(proto.REPLACE_TRIGGER_KEY)
async def replace_key(node: Node, caller: Caller, command: Named) -> KeyedTrigger:
    key, key_hash = _new_key()
    async with transaction(node.db, caller) as tx:
        trigger = await _held(tx, command.name)
        await tx.append(proto.TriggerKeyReplaced(trigger=trigger.id, name=trigger.name))
        query = "update runner_private.trigger_states set key_hash = $2 where trigger = $1"
        await tx.db.execute(query, trigger.id, key_hash)
    return await _keyed(node, caller, trigger.name, key)


async def _delete(tx: Transaction, trigger: Stored) -> None:
    await tx.append(proto.TriggerDeleted(trigger=trigger.id, name=trigger.name))
    await tx.erase([trigger.event])
    await tx.db.execute("delete from runner_private.trigger_states where trigger = $1", trigger.id)


@handles(proto.DELETE_TRIGGER)
async def delete_trigger(node: Node, caller: Caller, command: Named) -> Nothing:
    async with transaction(node.db, caller) as tx:
        await _delete(tx, await _held(tx, command.name, to_stop=True))
    return Nothing()


async def _clear(node: Node, workspace: UUID) -> bool:
    async with transaction(node.db, Caller(workspace=workspace)) as tx:
        await _take_turn(tx)
        for trigger in await stored.in_workspace(tx.db, workspace):
            await _delete(tx, trigger)
    return True


class _Deletions(Deletions):
    """With a place in the log of its own."""


@every(5)
async def delete_with_workspaces(node: Node) -> None:
    await node.part(_Deletions).sweep(_clear)
