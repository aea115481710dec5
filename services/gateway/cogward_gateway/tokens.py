"""Tokens, stored hashed: API tokens, browser sessions and one-time sign-in codes."""

import hashlib
import secrets
from datetime import datetime
from uuid import UUID

from cogward_log.database import Db
from cogward_proto.callers import Caller
from cogward_settings.keys import TOKEN_PREFIX

SESSION_COOKIE = "cogward_session"


def hashed(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()


async def issue(db: Db, user: UUID, kind: str, expires_at: datetime | None) -> str:
    token = TOKEN_PREFIX + secrets.token_hex(32)
    await db.execute(
        "insert into gateway_private.tokens values ($1, $2, $3, $4)", hashed(token), user, kind, expires_at
    )
    return token


async def redeem(db: Db, code: str) -> UUID | None:
    query = """delete from gateway_private.tokens
        where hash = $1 and kind = 'link' and expires_at > now() returning user_id"""
    return await db.fetchval(query, hashed(code))  # type: ignore[no-any-return]


async def bearer_of(db: Db, token: str) -> Caller | None:
    row = await db.fetchrow(
        """select u.id, u.role, t.kind from gateway_private.tokens t join gateway.users u on u.id = t.user_id
        where t.hash = $1 and t.kind <> 'link' and (t.expires_at is null or t.expires_at > now())""",
        hashed(token),
    )
    return row and Caller(user=row["id"], role=row["role"], method=row["kind"])  # type: ignore[return-value]
