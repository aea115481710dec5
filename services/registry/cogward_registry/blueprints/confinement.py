"""Gears and instructions are shared, but a token that names its workspaces changes nothing in others."""

from cogward_log.transactions import Transaction
from cogward_proto.errors import RefusedError

_USERS_OF = {
    "gear": "select workspace from registry.gear_grants where gear = $2",
    "instruction": "select workspace from context.bindings where path = $2",
}


async def check_may_change(tx: Transaction, noun: str, key: str) -> None:
    query = f"""select exists (select from gateway.readers r, ({_USERS_OF[noun]}) used
        join registry.workspaces w on w.id = used.workspace where r.id = $1 and w.id <> all(r.workspaces))"""
    if await tx.db.fetchval(query, tx.caller.reader, key):
        raise RefusedError(
            "forbidden", f"a workspace that this token does not name uses this {noun}; use a new name"
        )
