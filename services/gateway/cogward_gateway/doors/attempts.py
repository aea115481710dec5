"""Clients time out and ask again on their own, at any replica. A repeated request joins the run of the first."""

import hmac
from dataclasses import dataclass
from uuid import UUID

import msgspec

from cogward_node.handlers import every
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.doors import CHAT_DAYS, COLLECT_HOURS, TAINT_HOURS
from cogward_proto.messages import new_id

_SOON = "now() + interval '3 seconds'"
_KEPT = f"now() - interval '{COLLECT_HOURS} hours'"
# Equal requests side by side are meant as several. One that nobody waits for, or that waits for a person, is not.
_BEGIN = f"""with joined as (
        update gateway_private.door_requests set attended_until = {_SOON} where run = (
            select q.run from gateway_private.door_requests q
            where q.digest = $1 and case when q.answered then $3 and q.attended_until > now() - interval '1 minute'
                else $3 or q.attended_until < now() or (select parked from runner.leases where run = q.run) end
                and not exists (select from runner.runs where id = q.run and finished_at < {_KEPT})
            order by q.answered, q.attended_until > now(), q.run desc limit 1 for update)
        returning run),
    new as (
        insert into gateway_private.door_requests select $2, $1, {_SOON} where not exists (select from joined)
        on conflict (run) do update set attended_until = {_SOON} returning run)
    select run, exists (select from runner.runs where id = run),
        exists (select from gateway_private.tainted where reader = $4 and until > now())
    from (select * from joined union all select * from new) found"""
_ANSWER = f"""with answered as (
        update gateway_private.door_requests set answered = answered or $3, attended_until = now() where run = $1)
    insert into gateway_private.tainted select $2, now() + interval '{TAINT_HOURS} hours' where exists (
        select from log.events where stream = $1 and type = 'call.finished.v1' and data->>'untrusted' = 'true')
    on conflict (reader) do update set until = excluded.until"""
_AWAITED = """select a.id, (select data->>'tool' from log.events where id = a.event)
    from runner.leases l join policy.approvals a on a.run = l.run
    where l.thread = $1 and l.parked and a.status = 'pending' order by a.event"""


def _key(node: Node) -> bytes:
    return node.settings.needed_secret("session_key").encode()


def keyed_digest(node: Node, *parts: object) -> bytes:
    """Keyed, so that what is stored cannot confirm a guess at forgotten text."""
    return hmac.digest(node.part(_key), msgspec.json.encode(parts, order="sorted"), "sha256")


@dataclass(frozen=True)
class Attempt:
    node: Node
    caller: Caller
    run: UUID
    started: bool  # By an earlier request.
    tainted: bool  # This client has been handed untrusted text.

    async def keep_waiting(self) -> None:
        """Call it every second."""
        query = f"update gateway_private.door_requests set attended_until = {_SOON} where run = $1"
        await self.node.db.execute(query, self.run)

    async def end(self, *, answered: bool) -> None:
        """Before anything of the run is told. Unless it is `answered`, the same request will find this run."""
        await self.node.db.execute(_ANSWER, self.run, self.caller.reader, answered)


async def begin(
    node: Node, caller: Caller, request: object, *, retry: bool = False, key: str | None = None
) -> Attempt:
    """A `retry` is known to be one, so it joins a run whose answer was just sent, too. With a `key`, so does any."""
    digest = keyed_digest(node, caller.reader, caller.here, key, request)
    run = UUID(bytes=digest[:16], version=5) if key else new_id()
    ((found, started, tainted),) = await node.db.fetch(_BEGIN, digest, run, retry, caller.reader)
    return Attempt(node, caller, found, started, tainted)


@dataclass(frozen=True)
class Awaited:
    id: UUID
    tool: str
    url: str


async def awaited(node: Node, thread: UUID) -> list[Awaited]:
    """The approvals that hold a thread up."""
    rows = await node.db.fetch(_AWAITED, thread)
    return [Awaited(id_, tool, f"{node.settings.url}/approvals/{id_}") for id_, tool in rows]


def notice_of(approvals: list[Awaited]) -> str:
    return "\n".join(f"`{one.tool}` waits for a person's approval: {one.url}" for one in approvals)


@every(600)
async def drop_old(node: Node) -> None:
    await node.db.execute(
        f"""delete from gateway_private.door_requests q where attended_until < {_KEPT}
            and not exists (select from runner.runs where id = q.run and coalesce(finished_at, now()) >= {_KEPT});
        delete from gateway_private.chats where at < now() - interval '{CHAT_DAYS} days';
        delete from gateway_private.tainted where until < now()"""
    )
