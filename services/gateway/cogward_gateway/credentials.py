"""What a request can present: the admin token, an API token, a session or a link's code. Stored hashed."""

import hashlib
from datetime import datetime
from uuid import UUID

from cogward_gateway.requests import Connection
from cogward_log.database import Db
from cogward_node.handlers import every
from cogward_node.node import Node
from cogward_settings.keys import new_token

SESSION_COOKIE = "cogward_session"


def hashed(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def presented(connection: Connection) -> bytes:
    """The hash of the request's bearer token or, with none, of its session cookie."""
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return hashed(token.strip() if scheme.lower() == "bearer" else connection.cookies.get(SESSION_COOKIE, ""))


async def issue(db: Db, reader: UUID, kind: str, expires_at: datetime) -> str:
    secret = new_token()
    query = "insert into gateway_private.credentials values ($1, $2, $3, $4)"
    await db.execute(query, hashed(secret), reader, kind, expires_at)
    return secret


@every(600)
async def drop_expired(node: Node) -> None:
    await node.db.execute(
        """delete from gateway_private.credentials where expires_at < now();
        delete from gateway_private.guesses where expires_at < now()"""
    )
