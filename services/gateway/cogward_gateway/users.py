"""Users. There is always an admin who is not disabled."""

from uuid import UUID

import msgspec

from cogward_gateway import sessions
from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction, change
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import changed_fields
from cogward_proto.people import User, UserChanges, UserRemoved, UserSaved
from cogward_proto.shares import TRANSFER, Transfer
from cogward_views import people


async def save(tx: Transaction, saved: UserSaved) -> None:
    await people.check_name_free(tx.db, "user", saved.name, saved.user)
    await tx.append(saved)


async def is_last_admin(db: Db, user: UUID) -> bool:
    query = "select array(select id from gateway.users where role = 'admin' and not disabled limit 2)"
    return bool(await db.fetchval(query) == [user])


async def update(tx: Transaction, old: User, changes: UserChanges) -> None:
    """Call it in a change of the install: those run one at a time, so two admins cannot demote each other."""
    new = msgspec.structs.replace(old, **changed_fields(changes))
    if new == old:
        return
    if (new.role != "admin" or new.disabled) and await is_last_admin(tx.db, old.id):
        raise RefusedError("conflict", f"{old.name} is the last admin; make someone else an admin first")
    await save(
        tx, UserSaved(user=new.id, name=new.name, role=new.role, disabled=new.disabled, external=new.external)
    )
    if new.disabled:
        await sessions.end_all(tx, new.id)


async def remove(node: Node, caller: Caller, reference: str, heir: str | None) -> None:
    """The user is disabled first, so a removal that stops halfway is safe, and can be repeated."""
    async with change(node.db, caller) as tx:
        user, owner = await people.user(tx.db, reference), await people.user(tx.db, heir or caller.person)
        await update(tx, user, UserChanges(disabled=True))
        if owner.id == user.id or owner.disabled:
            raise RefusedError("invalid", "name another, enabled user as the `heir` of the workspaces")
    await node.bus.ask(TRANSFER, caller, Transfer(owner.id, user.id))
    async with change(node.db, caller) as tx:
        await update(tx, await people.user(tx.db, user.id), UserChanges(disabled=True))
        await tx.append(UserRemoved(user=user.id, name=user.name))
        for table in ("passwords", "identities"):
            await tx.db.execute(f"delete from gateway_private.{table} where user_id = $1", user.id)


@projects(UserSaved)
async def _saved(db: Db, record: Record[UserSaved]) -> None:
    event = record.event
    await db.execute(
        """insert into gateway.users values ($1, $2, $3, $4, $5, $6)
        on conflict (id) do update set name = $2, role = $3, disabled = $5, external = $6""",
        event.user, event.name, event.role, record.at, event.disabled, event.external,
    )  # fmt: skip


@projects(UserRemoved)
async def _removed(db: Db, record: Record[UserRemoved]) -> None:
    await db.execute("delete from gateway.users where id = $1", record.event.user)
