"""Saving and deleting gears. A new version is always pending, whoever wrote it."""

import msgspec

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import INSTALL, Record
from cogward_log.transactions import Transaction, change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto import gears as proto
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.gears import Gear, GearCode, GearDeleted, GearSaved, GearUse, SaveGear
from cogward_proto.messages import Named, Nothing
from cogward_registry.gears.source import code_of
from cogward_views import gears


def _check_may_revise(caller: Caller, gear: Gear, command: SaveGear) -> None:
    if caller.agent:
        allowed = caller.agent == gear.agent_id
    elif command.revising:
        allowed = caller.is_admin or caller.user == gear.user_id
    else:
        allowed = caller.user == gear.user_id and gear.agent_id is None
    if not allowed and command.revising:
        raise RefusedError("forbidden", f"only its maker or an admin can change the gear {gear.name}")
    if not allowed:
        raise RefusedError("conflict", f"the name {gear.name} is another's gear; choose another name")
    if command.gear.timeout not in (None, gear.timeout) and gear.approved_version and not caller.is_admin:
        raise RefusedError(
            "forbidden", "only an admin can change the timeout of an approved gear; leave it out"
        )
    if gear.version >= proto.MAX_GEAR_VERSIONS:
        raise RefusedError("conflict", "this gear has as many versions as one can; choose another name")


async def save(tx: Transaction, command: SaveGear) -> Gear:
    """Saving what is already the latest version changes nothing."""
    new, code = command.gear, code_of(command.gear)
    await tx.db.execute("select from registry.gears where lower(name) = lower($1) for update", new.name)
    old = await (gears.gear if command.revising else gears.find)(tx.db, new.name)
    if old:
        _check_may_revise(tx.caller, old, command)
    name, timeout = (
        old.name if old else new.name,
        new.timeout or (old.timeout if old else proto.DEFAULT_TIMEOUT),
    )
    digest = code.digest(name)
    if not old or old.digest != digest:
        version = old.version + 1 if old else 1
        await tx.append(
            GearSaved(
                gear=name,
                version=version,
                digest=digest,
                timeout=timeout,
                agent=tx.caller.agent,
                content=code,
            )
        )
    elif old.timeout != timeout:
        await tx.append(proto.GearTimeoutSet(gear=name, timeout=timeout))
    return await gears.gear(tx.db, name)


@handles(proto.SAVE_GEAR)
async def save_gear(node: Node, caller: Caller, command: SaveGear) -> Gear:
    async with change(node.db, caller, INSTALL) as tx:
        return await save(tx, command)


@handles(proto.DELETE_GEAR)
async def delete_gear(node: Node, caller: Caller, command: Named) -> Nothing:
    async with change(node.db, caller, INSTALL) as tx:
        gear = await gears.gear(tx.db, command.name)
        if not caller.is_admin and (caller.user != gear.user_id or gear.status != "pending"):
            raise RefusedError(
                "forbidden", "only an admin, or its maker while it is pending, can delete a gear"
            )
        await tx.append(GearDeleted(gear=gear.name))
    return Nothing()


@handles(proto.FETCH_GEAR)
async def fetch_gear(node: Node, _: Caller, use: GearUse) -> GearCode:
    return await gears.code(node.db, use.gear, use.digest)


@projects(GearSaved)
async def _saved(db: Db, record: Record[GearSaved]) -> None:
    event = record.event
    code = event.content or GearCode(description="", tags=[], runtime="binary", entry="", schema={}, files=[])
    await db.execute(
        """insert into registry.gears values ($1, $2, $3, $4, $5, null, false, $6, $7)
        on conflict (name) do update set version = $5, timeout = $6""",
        event.gear, record.workspace, record.actor, event.agent, event.version, event.timeout, record.at,
    )  # fmt: skip
    await db.execute(
        "insert into registry.gear_versions values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
        event.gear, event.version, record.id, event.digest, code.description, code.tags, code.runtime,
        msgspec.json.encode(code.schema).decode(), record.actor, event.agent, record.at,
    )  # fmt: skip


@projects(GearDeleted)
async def _deleted(db: Db, record: Record[GearDeleted]) -> None:
    await db.execute("delete from registry.gears where name = $1", record.event.gear)
    await db.execute("delete from registry.gear_runs where gear = $1", record.event.gear)
