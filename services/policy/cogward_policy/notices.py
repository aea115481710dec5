"""Tells the operator's webhook of each waiting approval, until it has listened or the approval has ended."""

import asyncio
import hmac
import logging
import time
from typing import TYPE_CHECKING
from uuid import UUID

import msgspec

from cogward_boundaries.redaction import keep_secret
from cogward_node.handlers import every, on_start
from cogward_node.node import Node
from cogward_proto.errors import RefusedError
from cogward_views import approvals

if TYPE_CHECKING:
    import httpx

log = logging.getLogger(__name__)

_SECRET = "approvals_webhook_secret"  # noqa: S105
_TIMEOUT, _LONGEST_PAUSE = 10, 600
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


def _client(node: Node) -> "httpx.AsyncClient":
    import httpx  # noqa: PLC0415

    remote = (node.settings.approvals.webhook or "").startswith("https:")
    http = httpx.AsyncClient(timeout=_TIMEOUT, trust_env=remote, follow_redirects=False)
    node.exits.push_async_callback(http.aclose)
    return http


async def _body(node: Node, id_: UUID) -> bytes:
    approval = await approvals.approval(node.db, None, id_)
    url = f"{node.settings.url}/approvals/{id_}"
    text = f"{approval.tool} waits for approval in the workspace {approval.workspace}: {url}"
    told = {name: getattr(approval, name) for name in _TOLD}
    return msgspec.json.encode({"type": "approval.waiting", "text": text, "url": url, "approval": told})


async def _post(node: Node, url: str, id_: UUID) -> str | None:
    """What went wrong, if anything. The URL stays out of it, as many hold a secret."""
    import httpx  # noqa: PLC0415

    body, now = await _body(node, id_), int(time.time())
    signature = hmac.new(node.settings.needed_secret(_SECRET).encode(), b"%d.%s" % (now, body), "sha256")
    headers = {
        "Content-Type": "application/json",
        "Cogward-Delivery": str(id_),
        "Cogward-Signature": f"t={now},v1={signature.hexdigest()}",
    }
    try:
        async with (
            asyncio.timeout(_TIMEOUT),
            node.part(_client).stream("POST", url, content=body, headers=headers) as response,
        ):
            return None if response.is_success else f"status {response.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        return type(error).__name__


async def _deliver(node: Node, url: str, id_: UUID, tries: int) -> None:
    pause = None
    if fault := await _post(node, url, id_):
        pause = min(2 ** min(tries - 1, 20), _LONGEST_PAUSE)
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
