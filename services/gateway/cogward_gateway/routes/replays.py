"""Replays: recorded runs done again on another model or role, with no side effects."""

from typing import Annotated
from uuid import UUID

from litestar import get, post
from litestar.params import FromPath, JSONBody, QueryParameter

from cogward_gateway.permissions import may_view, may_work
from cogward_gateway.requests import ApiRequest, Cursor
from cogward_gateway.routes.runs import Wait
from cogward_gateway.waiting import Waiters
from cogward_proto import replays as proto
from cogward_proto.limits import MAX_LONG_PAGE
from cogward_proto.messages import Page, new_id
from cogward_proto.replays import Comparison, NewReplay, Replay
from cogward_views import comparisons, replays


async def _once_ended(request: ApiRequest, replay: UUID, wait: float) -> Replay:
    if wait and (last := await replays.last_unfinished(request.db, request.caller.here, replay)):
        await request.node.part(Waiters).wait(last, wait)
    return await replays.replay(request.db, request.caller.here, replay)


@post("/workspaces/{workspace:str}/replays", guards=[may_work])
async def start_replay(request: ApiRequest, data: JSONBody[NewReplay], wait: Wait = 0) -> Replay:
    """No tool runs, but the model calls are real and count as spend. With `wait`, answer once it ends."""
    replay = new_id()
    await request.ask(proto.START_REPLAY, proto.StartReplay(replay, data))
    return await _once_ended(request, replay, wait)


@get("/workspaces/{workspace:str}/replays", guards=[may_view])
async def list_replays(
    request: ApiRequest,
    cursor: Cursor = None,
    limit: Annotated[int, QueryParameter(ge=1, le=MAX_LONG_PAGE)] = 20,
) -> Page[Replay]:
    return await replays.replays(request.db, request.caller.here, cursor, limit)


@get("/workspaces/{workspace:str}/replays/{replay:uuid}", guards=[may_view])
async def get_replay(request: ApiRequest, replay: FromPath[UUID], wait: Wait = 0) -> Replay:
    return await _once_ended(request, replay, wait)


@post("/workspaces/{workspace:str}/replays/{replay:uuid}/cancel", guards=[may_work], status_code=200)
async def cancel_replay(request: ApiRequest, replay: FromPath[UUID]) -> Replay:
    await request.ask(proto.CANCEL_REPLAY, proto.ReplayRef(replay))
    return await _once_ended(request, replay, 0)


@get("/runs/{run:uuid}/comparison", guards=[may_view])
async def compare_replayed_run(request: ApiRequest, run: FromPath[UUID]) -> Comparison:
    """One of a replay's runs beside its original."""
    return await comparisons.comparison(request.db, request.caller.here, run)
