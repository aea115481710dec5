"""Users, and the first admin."""

from cogward_gateway.tokens import hashed
from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import change
from cogward_node.handlers import on_start
from cogward_node.node import Node
from cogward_proto.callers import FIRST_ADMIN, SYSTEM
from cogward_proto.people import UserSaved


@on_start()
async def ensure_first_admin(node: Node) -> None:
    token = node.settings.needed_secret("admin_token")
    async with change(node.db, SYSTEM) as tx:
        if not await tx.db.fetchval("select exists (select from gateway.users)"):
            await tx.append(UserSaved(user=FIRST_ADMIN, name="admin", role="admin"))
        await tx.db.execute("delete from gateway_private.tokens where kind = 'admin-token'")
        query = "insert into gateway_private.tokens values ($1, $2, 'admin-token')"
        await tx.db.execute(query, hashed(token), FIRST_ADMIN)


@projects(UserSaved)
async def _saved(db: Db, record: Record[UserSaved]) -> None:
    query = "insert into gateway.users values ($1, $2, $3, $4) on conflict (id) do update set name = $2, role = $3"
    await db.execute(query, record.event.user, record.event.name, record.event.role, record.at)
