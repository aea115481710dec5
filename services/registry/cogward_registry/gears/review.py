"""What only an admin decides about a gear: which version is in service, and whether any is."""

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import INSTALL, Record
from cogward_log.transactions import Transaction, change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.gears import (
    REVIEW_GEAR,
    Gear,
    GearApproved,
    GearRolledBack,
    GearSwitched,
    GearTimeoutSet,
    GearVersion,
    ReviewGear,
)
from cogward_proto.messages import Event
from cogward_views import gears


def _approval(gear: Gear, digest: str | None) -> list[Event]:
    if digest and digest != gear.digest and gear.digest.startswith(digest):
        raise RefusedError("conflict", "that is only the start of the digest; give all of it")
    if digest != gear.digest:
        raise RefusedError(
            "conflict",
            f"this is not the code you reviewed: {gear.name} is at version {gear.version}; read it again",
        )
    if gear.approved_version == gear.version and gear.status == "approved":
        return []
    return [GearApproved(gear=gear.name, version=gear.version, digest=gear.digest)]


def _rollback(gear: Gear, versions: list[GearVersion], wanted: int | None) -> list[Event]:
    for each in versions:
        fits = each.version == wanted if wanted else each.version < (gear.approved_version or 0)
        if fits and each.approved_at:
            return [GearRolledBack(gear=gear.name, version=each.version, digest=each.digest)]
    raise RefusedError(
        "conflict", "a rollback needs another version that was once approved; there is no such one"
    )


def decide(command: ReviewGear, gear: Gear, versions: list[GearVersion]) -> list[Event]:
    match command.action:
        case "approve":
            return _approval(gear, command.digest)
        case "rollback":
            return _rollback(gear, versions, command.version)
        case "set_timeout":
            return [GearTimeoutSet(gear=gear.name, timeout=command.timeout or gear.timeout)]
        case "disable" | "enable":
            disabled = command.action == "disable"
            return (
                [GearSwitched(gear=gear.name, disabled=disabled)]
                if disabled != (gear.status == "disabled")
                else []
            )


async def review(tx: Transaction, command: ReviewGear) -> Gear:
    if not tx.caller.is_admin:
        raise RefusedError("forbidden", "only an admin can review a gear")
    gear = await gears.gear(tx.db, command.name)
    for event in decide(command, gear, await gears.versions(tx.db, gear.name)):
        await tx.append(event)
    return await gears.gear(tx.db, gear.name)


@handles(REVIEW_GEAR)
async def review_gear(node: Node, caller: Caller, command: ReviewGear) -> Gear:
    async with change(node.db, caller, INSTALL) as tx:
        return await review(tx, command)


@projects(GearApproved)
async def _approved(db: Db, record: Record[GearApproved]) -> None:
    key = (record.event.gear, record.event.version)
    await db.execute(
        "update registry.gears set approved_version = $2, disabled = false where name = $1", *key
    )
    await db.execute(
        "update registry.gear_versions set approved_by = $3, approved_at = $4 where gear = $1 and version = $2",
        *key, record.actor, record.at,
    )  # fmt: skip


@projects(GearRolledBack)
async def _rolled_back(db: Db, record: Record[GearRolledBack]) -> None:
    event = record.event
    await db.execute(
        "update registry.gears set approved_version = $2 where name = $1", event.gear, event.version
    )


@projects(GearSwitched)
async def _switched(db: Db, record: Record[GearSwitched]) -> None:
    event = record.event
    await db.execute("update registry.gears set disabled = $2 where name = $1", event.gear, event.disabled)


@projects(GearTimeoutSet)
async def _timeout_set(db: Db, record: Record[GearTimeoutSet]) -> None:
    event = record.event
    await db.execute("update registry.gears set timeout = $2 where name = $1", event.gear, event.timeout)
