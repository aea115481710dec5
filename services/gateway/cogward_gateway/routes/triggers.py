"""Triggers, and the door that webhooks are posted to."""

from typing import Annotated
from uuid import UUID, uuid5

from litestar import delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter

from cogward_gateway.credentials import hashed, presented
from cogward_gateway.permissions import may_view, may_work, public
from cogward_gateway.requests import ApiRequest, Cursor
from cogward_gateway.routes.runs import Wait
from cogward_gateway.waiting import Waiters
from cogward_proto import triggers as proto
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.limits import MAX_LONG_PAGE
from cogward_proto.messages import Named, Nothing, Page, new_id
from cogward_proto.runs import Run
from cogward_proto.triggers import Firing, HookReply, KeyedTrigger, Trigger
from cogward_views import runs

_ALL = "/workspaces/{workspace:str}/triggers"
_ONE = _ALL + "/{trigger:str}"
_DELIVERY_IDS = ("idempotency-key", "webhook-id", "x-github-delivery", "cogward-delivery")


@get(_ALL, guards=[may_view])
async def list_triggers(request: ApiRequest) -> Page[Trigger]:
    return await request.ask(proto.LIST_TRIGGERS, Nothing())


@post(_ALL, guards=[may_work])
async def create_trigger(request: ApiRequest, data: JSONBody[proto.CreateTrigger]) -> KeyedTrigger:
    """With `cron` a schedule, and without it a webhook. It acts for you."""
    return await request.ask(proto.CREATE_TRIGGER, data)


@get(_ONE, guards=[may_view])
async def get_trigger(request: ApiRequest, trigger: FromPath[str]) -> Trigger:
    return await request.ask(proto.GET_TRIGGER, Named(trigger))


@patch(_ONE, guards=[may_work])
async def update_trigger(
    request: ApiRequest, trigger: FromPath[str], data: JSONBody[proto.TriggerChanges]
) -> Trigger:
    """For its creator. The workspace's owner may also pause it."""
    return await request.ask(proto.UPDATE_TRIGGER, proto.UpdateTrigger(trigger, data))


@delete(_ONE, guards=[may_work])
async def delete_trigger(request: ApiRequest, trigger: FromPath[str]) -> None:
    await request.ask(proto.DELETE_TRIGGER, Named(trigger))


@post(_ONE + "/key", guards=[may_work])
async def replace_trigger_key(request: ApiRequest, trigger: FromPath[str]) -> KeyedTrigger:
    """The old key and callback secret stop working."""
    return await request.ask(proto.REPLACE_TRIGGER_KEY, Named(trigger))


@post(_ONE + "/firings", guards=[may_work])
async def fire_trigger(request: ApiRequest, trigger: FromPath[str]) -> Run:
    """Start a schedule's run now."""
    return await runs.run(request.db, (await request.ask(proto.FIRE_TRIGGER, Named(trigger))).run)


@get(_ONE + "/firings", guards=[may_view])
async def list_firings(
    request: ApiRequest,
    trigger: FromPath[str],
    cursor: Cursor = None,
    limit: Annotated[int, QueryParameter(ge=1, le=MAX_LONG_PAGE)] = 20,
) -> Page[Firing]:
    return await request.ask(proto.LIST_FIRINGS, proto.ListFirings(trigger, cursor, limit))


@post("/hooks/{trigger:uuid}", guards=[public], status_code=202, request_max_body_size=proto.MAX_HOOK_BODY)
async def deliver_hook(
    request: ApiRequest, trigger: FromPath[UUID], key: FromQuery[str | None] = None, wait: Wait = 0
) -> HookReply:
    """The webhook's key is the bearer token, or `key`. Deliveries with one Idempotency-Key start one run."""
    try:
        body = (await request.body()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise RefusedError("invalid", "a webhook's body must be UTF-8 text") from None
    delivery = next(filter(None, map(request.headers.get, _DELIVERY_IDS)), None)
    run = uuid5(trigger, delivery) if delivery else new_id()
    key_hash = hashed(key) if key else presented(request)
    command = proto.DeliverHook(trigger=trigger, key_hash=key_hash, run=run, body=body)
    if not (await request.node.bus.ask(proto.DELIVER_HOOK, Caller(), command)).answers:
        return HookReply(run_id=run)
    found = await request.node.part(Waiters).wait(run, wait)
    return HookReply(run_id=run, status=found.status, output=found.output, error=found.error)
