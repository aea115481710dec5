"""Tells a trigger's callback how each of its runs ended, until it has listened."""

import asyncio
import re
from uuid import UUID

import msgspec

from cogward_node.deliveries import pause_after, post_signed
from cogward_node.handlers import every
from cogward_node.node import Node
from cogward_proto.errors import RefusedError
from cogward_proto.triggers import MAX_CALLBACK_TRIES
from cogward_runner.triggers import stored
from cogward_settings.settings import Settings
from cogward_settings.triggers import HOST
from cogward_views import runs

# Narrower than a URL may be, so that every parser finds the same host in it.
_URL = re.compile(rf"(https?)://{HOST}([/?][!-~]*)?", re.IGNORECASE | re.ASCII)
_PORTS = {"http": ":80", "https": ":443"}
_TOLD = ("id", "workspace", "thread_id", "status", "output", "error", "usage", "created_at", "finished_at")
_CLAIM = """update runner_private.callbacks set tries = tries + 1, due_at = now() + interval '30 seconds'
    where run = any(array(
        select c.run from runner_private.callbacks c where c.status = 'pending' and c.due_at <= now()
            and (select ending is not null from runner.runs where id = c.run)
        order by c.due_at limit 50 for update skip locked))
    returning run, trigger, tries"""


def origin_of(url: str) -> str:
    if not (found := _URL.fullmatch(url)):
        raise RefusedError(
            "invalid", "a callback is an http or https URL in ASCII, with no user name or space"
        )
    scheme, host, port = found[1].lower(), found[2].lower(), found[3] or ""
    return f"{scheme}://{host}{'' if port == _PORTS[scheme] else port}"


def check_allowed(settings: Settings, url: str) -> None:
    allowed = (host if "://" in host else f"https://{host}" for host in settings.triggers.callback_hosts)
    if (origin := origin_of(url)) not in map(origin_of, allowed):
        raise RefusedError(
            "forbidden", f"callbacks may not go to {origin}; the operator lists it in triggers.callback_hosts"
        )


async def _post(node: Node, run: UUID, trigger_id: UUID) -> str | None:
    trigger = await stored.by_id(node.db, trigger_id)
    if trigger is None or not (url := trigger.terms.callback):
        raise RefusedError("not_found", "the trigger no longer has a callback")
    if trigger.obstacle:
        raise RefusedError("forbidden", trigger.obstacle)
    check_allowed(node.settings, url)
    ended = await runs.run(node.db, run)
    told = {
        "type": "run.finished",
        "trigger": trigger.name,
        "run": {name: getattr(ended, name) for name in _TOLD},
    }
    return await post_signed(node, url, trigger.callback_secret(node), run, msgspec.json.encode(told))


async def _deliver(node: Node, run: UUID, trigger: UUID, tries: int) -> None:
    try:
        fault = await _post(node, run, trigger)
        status = "delivered" if not fault else "pending" if tries < MAX_CALLBACK_TRIES else "failed"
    except RefusedError as error:
        fault, status = error.message, "failed"
    query = """update runner_private.callbacks set status = $2, fault = $3, due_at = now() + make_interval(secs => $4)
        where run = $1"""
    await node.db.execute(query, run, status, fault, pause_after(tries))


@every(1)
async def send_callbacks(node: Node) -> None:
    while node.settings.triggers.callback_hosts and (due := await node.db.fetch(_CLAIM)):
        await asyncio.gather(*(_deliver(node, *row) for row in due))


@every(600)
async def drop_callbacks_of_refused_runs(node: Node) -> None:
    await node.db.execute(
        """delete from runner_private.callbacks c where status = 'pending' and due_at < now() - interval '1 day'
        and not exists (select from runner.runs where id = c.run)"""
    )
