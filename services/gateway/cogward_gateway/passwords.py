"""Passwords: hashed with argon2 off the event loop, and guesses counted in Postgres for all replicas."""

import asyncio
import hmac
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import TypeVar
from uuid import UUID

from litestar.datastructures import Cookie

from cogward_gateway import sessions
from cogward_gateway.credentials import hashed, presented
from cogward_gateway.requests import ApiRequest
from cogward_log.transactions import Transaction, change, transaction
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.credentials import MAX_GUESSES, MAX_GUESSES_HERE, MAX_HASHING, PasswordRefused, PasswordSet
from cogward_proto.errors import RefusedError
from cogward_proto.people import User

T = TypeVar("T")

_MARK_COOKIE, _MARK_LIFE = "cogward_known", timedelta(days=365)
_COUNT = """insert into gateway_private.guesses as g values ($1, 1, now() + interval '15 minutes')
    on conflict (key) do update set count = case when g.expires_at < now() then 1 else g.count + 1 end,
        expires_at = case when g.expires_at < now() then excluded.expires_at else g.expires_at end
    returning count"""
_STORED = """select lower($1), u.id, p.hash from (select) asked
    left join gateway.users u on lower(u.name) = lower($1) left join gateway_private.passwords p on p.user_id = u.id"""


def _bytes(password: str) -> bytes:
    """Keyboards differ in how they compose an accented letter."""
    return unicodedata.normalize("NFKC", password).encode()


class Hasher:
    """Each hash takes 64 MiB, so two run at a time and the queue is bounded."""

    def __init__(self, node: Node) -> None:
        from argon2 import PasswordHasher  # noqa: PLC0415

        self._argon2 = PasswordHasher()
        self._threads = ThreadPoolExecutor(2, "argon2")
        self._waiting = 0
        node.exits.callback(self._threads.shutdown, wait=False, cancel_futures=True)

    def check_room(self) -> None:
        if self._waiting >= MAX_HASHING:
            raise RefusedError("busy", "many people are signing in; try again in a moment")

    async def _run(self, work: Callable[[], T]) -> T:
        self.check_room()
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._waiting -= 1

    async def hash(self, password: str) -> str:
        return await self._run(lambda: self._argon2.hash(_bytes(password)))

    async def matches(self, stored: str | None, password: str) -> bool:
        from argon2.exceptions import VerificationError  # noqa: PLC0415

        if stored is None:  # It takes as long, so the time does not tell which names exist.
            await self.hash(password)
            return False
        try:
            return await self._run(lambda: self._argon2.verify(stored, _bytes(password)))
        except VerificationError:
            return False


def _mark(stored: str | None) -> str:
    """The hash's salt is the secret here, so a mark tells nothing of the password, and ends with it."""
    return hmac.digest((stored or "").encode(), b"known browser", "sha256").hex()


async def mark_browser(node: Node, user: UUID) -> Cookie:
    """Its guesses get a count of their own, so that nobody else's can lock the user out. It signs nobody in."""
    stored = await node.db.fetchval("select hash from gateway_private.passwords where user_id = $1", user)
    return sessions.cookie(node.settings, _mark(stored), _MARK_LIFE, _MARK_COOKIE)


async def verify(request: ApiRequest, name: str, password: str) -> UUID | None:
    """A guess is counted before it is checked, so guesses sent at once get no further than one by one."""
    node, address = request.node, request.client.host if request.client else ""
    hasher = node.part(Hasher)
    hasher.check_room()
    ((folded, user, stored),) = await node.db.fetch(_STORED, name)
    anywhere = f"{folded} {stored}"  # A new password starts a new count.
    keys = {hashed(f"{anywhere} {address}"): MAX_GUESSES_HERE, hashed(anywhere): MAX_GUESSES}
    if stored and hmac.compare_digest(hashed(request.cookies.get(_MARK_COOKIE, "")), hashed(_mark(stored))):
        keys = {hashed(f"{anywhere} known"): MAX_GUESSES_HERE}
    for key, most in keys.items():
        if await node.db.fetchval(_COUNT, key) > most:
            raise RefusedError(
                "busy", "too many wrong passwords; wait 15 minutes, or ask an admin for a link"
            )
    if await hasher.matches(stored, password):
        await node.db.execute(
            "update gateway_private.guesses set count = count - 1 where key = any($1)", list(keys)
        )
        return user  # type: ignore[no-any-return]
    if stored:
        async with transaction(node.db, Caller()) as tx:
            await tx.append(PasswordRefused(user=user))
    return None


async def store(tx: Transaction, user: UUID, digest: str) -> None:
    query = (
        "insert into gateway_private.passwords values ($1, $2) on conflict (user_id) do update set hash = $2"
    )
    await tx.db.execute(query, user, digest)
    await tx.append(PasswordSet(user=user))


async def replace(request: ApiRequest, user: User, password: str) -> None:
    """Every session of the user ends, but the one that asks."""
    if user.external:
        raise RefusedError(
            "conflict", f"{user.name} signs in with the OIDC provider, and has no password here"
        )
    digest = await request.node.part(Hasher).hash(password)
    async with change(request.db, request.caller, user.id) as tx:
        await store(tx, user.id, digest)
        await sessions.end_all(tx, user.id, but=presented(request))
