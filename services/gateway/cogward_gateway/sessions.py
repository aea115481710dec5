"""Browser sessions and one-time links."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from litestar.datastructures import Cookie

from cogward_gateway import credentials
from cogward_log.transactions import Transaction, transaction
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.credentials import LinkIssued, SessionMethod, SignedIn, SignInLink
from cogward_proto.errors import RefusedError
from cogward_settings.settings import Settings

LIFE = timedelta(days=14)
_LINK_LIFE = timedelta(hours=1)


def cookie(
    settings: Settings, secret: str, life: timedelta, name: str = credentials.SESSION_COOKIE
) -> Cookie:
    return Cookie(
        name,
        value=secret,
        max_age=int(life.total_seconds()),
        httponly=True,
        secure=settings.url.startswith("https:"),
        samesite="strict",
    )


async def start(node: Node, user: UUID, method: SessionMethod, life: timedelta = LIFE) -> Cookie:
    async with transaction(node.db, Caller(user=user)) as tx:
        if not await tx.db.fetchval("select not disabled from gateway.users where id = $1 for share", user):
            raise RefusedError("forbidden", "this account is disabled; ask an admin")
        await tx.append(SignedIn(user=user, method=method))
        return cookie(
            node.settings, await credentials.issue(tx.db, user, method, datetime.now(UTC) + life), life
        )


async def end_all(tx: Transaction, user: UUID, but: bytes = b"") -> None:
    """Unused links end too. In a `change`, open sockets then close."""
    query = (
        "delete from gateway_private.credentials where reader = $1 and kind <> 'admin-token' and hash <> $2"
    )
    await tx.db.execute(query, user, but)


async def issue_link(tx: Transaction, settings: Settings, user: UUID) -> SignInLink:
    expires_at = datetime.now(UTC) + _LINK_LIFE
    await tx.append(LinkIssued(user=user))
    code = await credentials.issue(tx.db, user, "code", expires_at)
    return SignInLink(f"{settings.url}/sign-in#{code}", expires_at)


async def redeem(node: Node, code: str) -> UUID:
    query = """delete from gateway_private.credentials
        where hash = $1 and kind = 'code' and expires_at > now() returning reader"""
    user: UUID | None = await node.db.fetchval(query, credentials.hashed(code))
    if user is None:
        raise RefusedError(
            "unauthenticated", "this link is used or has expired; get another with `cogward link`"
        )
    return user
