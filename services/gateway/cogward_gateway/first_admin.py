"""The user `admin`, whose token lives on the machine, and the way back in when every login is lost."""

from cogward_boundaries.redaction import Print
from cogward_gateway import sessions, users
from cogward_gateway.credentials import hashed
from cogward_log.database import Pool
from cogward_log.transactions import change
from cogward_node.handlers import on_start
from cogward_node.node import Node
from cogward_proto.callers import FIRST_ADMIN, SYSTEM
from cogward_proto.credentials import AdminRecovered, AdminTokenSet, SignInLink
from cogward_proto.people import UserChanges, UserSaved
from cogward_settings.settings import Settings
from cogward_views import people

_IN_FORCE = """select exists (select from gateway.users)
    and exists (select from gateway_private.credentials where hash = $1 and kind = 'admin-token')
    and exists (select from gateway_private.admin_token_print)"""


@on_start()
async def ensure_first_admin(node: Node) -> None:
    """A restart with the same token writes nothing. Another token replaces the old one in one commit."""
    token = hashed(secret := node.settings.needed_secret("admin_token"))
    if await node.db.fetchval(_IN_FORCE, token):
        return
    async with change(node.db, SYSTEM, FIRST_ADMIN) as tx:
        if await tx.db.fetchval(_IN_FORCE, token):
            return
        if not await tx.db.fetchval("select exists (select from gateway.users)"):
            await tx.append(UserSaved(user=FIRST_ADMIN, name="admin", role="admin"))
        await tx.db.execute(
            "delete from gateway_private.credentials where kind = 'admin-token' or hash = $1", token
        )
        query = "insert into gateway_private.credentials values ($1, $2, 'admin-token', 'infinity')"
        await tx.db.execute(query, token, FIRST_ADMIN)
        await tx.db.execute("delete from gateway_private.admin_token_print")
        query = "insert into gateway_private.admin_token_print values (true, $1, $2, $3, $4)"
        await tx.db.execute(query, *Print.of(secret))
        await tx.append(AdminTokenSet())


async def recover(pool: Pool, settings: Settings, name: str | None) -> SignInLink:
    """Make a user, by default the first, an enabled admin. Only who holds the database's login can."""
    async with change(pool, SYSTEM) as tx:
        if name is None and not await tx.db.fetchval(
            "select true from gateway.users where id = $1", FIRST_ADMIN
        ):
            taken = await tx.db.fetchval("select true from gateway.users where lower(name) = 'admin'")
            await users.save(
                tx, UserSaved(user=FIRST_ADMIN, name="first-admin" if taken else "admin", role="admin")
            )
        user = await people.user(tx.db, name or FIRST_ADMIN)
        await users.update(tx, user, UserChanges(role="admin", disabled=False))
        await tx.append(AdminRecovered(user=user.id))
        return await sessions.issue_link(tx, settings, user.id)
