"""Tells the operator's webhook of each waiting approval, until it has listened or the approval has ended."""

import asyncio
import logging
from uuid import UUID

import msgspec

from cogward_boundaries.redaction import keep_secret
from cogward_node.deliveries import pause_after, post_signed
from cogward_node.handlers import every, on_start
from cogward_node.node import Node
from cogward_proto.errors import RefusedError
from cogward_views import approvals

log = logging.getLogger(__name__)

_SECRET = "approvals_webhook_secret"  # noqa: S105
# Neither arguments nor digest: the receiver is often a chat room, and what is sent cannot be forgotten.
_TOLD = (
    "id",
    "run_id",
    "workspace",
    "agent",
    "requested_by",
    "tool",
    "rule",
    "risk",
    "approvers",
    "expires_at",
)
# Of replicas that find the same approval due, one moves `due_at`, and only that one gets the row.
_CLAIM = """insert into policy_private.notices as n
    select a.id, 1, now() + interval '30 seconds' from policy.approvals a where a.status = 'pending'
        and not exists (select from policy_private.notices o where o.approval = a.id and o.due_at > now())
    order by a.event limit 50
    on conflict (approval) do update set tries = n.tries + 1, due_at = excluded.due_at where n.due_at <= now()
    returning approval, tries"""


async def _body(node: Node, id_: UUID) -> bytes:
    approval = await approvals.approval(node.db, None, id_)
    url = f"{node.settings.url}/approvals/{id_}"
    text = f"{approval.tool} waits for approval in the workspace {approval.workspace}: {url}"
    told = {name: getattr(approval, name) for name in _TOLD}
    return msgspec.json.encode({"type": "approval.waiting", "text": text, "url": url, "approval": told})


async def _deliver(node: Node, url: str, id_: UUID, tries: int) -> None:
    pause = None
    if fault := await post_signed(
        node, url, node.settings.needed_secret(_SECRET), id_, await _body(node, id_)
    ):
        pause = pause_after(tries)
        log.warning("approvals.webhook failed (%s); trying again in %d s", fault, pause)
    query = """update policy_private.notices set due_at = coalesce(now() + make_interval(secs => $2), 'infinity')
        where approval = $1"""
    await node.db.execute(query, id_, pause)


@on_start()
async def check_webhook_settings(node: Node) -> None:
    if node.settings.approvals.webhook:
        if not (secret := node.settings.secret(_SECRET)):
            where = f"COGWARD_{_SECRET.upper()} or the file {node.settings.secrets_folder / _SECRET}"
            raise RefusedError(
                "invalid", f"approvals.webhook needs a secret to sign with; give it in {where}"
            )
        keep_secret(secret)


@every(0.5)
async def send_notices(node: Node) -> None:
    if url := node.settings.approvals.webhook:
        await asyncio.gather(*(_deliver(node, url, *row) for row in await node.db.fetch(_CLAIM)))


@every(600)
async def drop_notices(node: Node) -> None:
    await node.db.execute(
        """delete from policy_private.notices n
        where not exists (select from policy.approvals a where a.id = n.approval and a.status = 'pending')"""
    )
