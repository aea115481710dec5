"""Runs, threads and timelines."""

from typing import Annotated
from uuid import UUID, uuid5

from litestar import get, post, websocket
from litestar.params import FromPath, FromQuery, HeaderParameter, JSONBody, QueryParameter

from cogward_boundaries.redaction import redact
from cogward_gateway.permissions import may_view, may_work, within_reach
from cogward_gateway.requests import After, ApiRequest, ApiSocket, Cursor, Limit
from cogward_gateway.sockets import send_frames
from cogward_gateway.waiting import Waiters
from cogward_gateway.watching import watch_run, watch_workspace
from cogward_proto.limits import MAX_LONG_PAGE, MAX_PAGE
from cogward_proto.messages import Page, new_id
from cogward_proto.runs import (
    CANCEL_RUN,
    MAX_IDEMPOTENCY_KEY,
    MAX_WAIT,
    START_RUN,
    NewRun,
    Run,
    RunRef,
    StartRun,
    Status,
    Thread,
)
from cogward_proto.timeline import Entry
from cogward_views import runs, timeline
from cogward_views.paging import number_in

Wait = Annotated[float, QueryParameter(ge=0, le=MAX_WAIT)]
IdempotencyKey = Annotated[
    str | None, HeaderParameter(name="Idempotency-Key", max_length=MAX_IDEMPOTENCY_KEY)
]


@post("/workspaces/{workspace:str}/runs", guards=[may_work])
async def start_run(
    request: ApiRequest, data: JSONBody[NewRun], wait: Wait = 0, key: IdempotencyKey = None
) -> Run:
    """Give the orchestrator a message. With `wait`, answer once the run ends or waits for a person."""
    run = uuid5(request.caller.here, f"{request.caller.user} {key}") if key else new_id()
    starting = request.ask(START_RUN, StartRun(run=run, input=redact(data.input), thread=data.thread))
    return await request.node.part(Waiters).wait(run, wait, starting, again=bool(key))


@get("/runs/{run:uuid}", guards=[may_view])
async def get_run(request: ApiRequest, run: FromPath[UUID], wait: Wait = 0) -> Run:
    return await request.node.part(Waiters).wait(run, wait)


@post("/runs/{run:uuid}/cancel", guards=[may_work], status_code=200)
async def cancel_run(request: ApiRequest, run: FromPath[UUID]) -> Run:
    await request.ask(CANCEL_RUN, RunRef(run))
    return await runs.run(request.db, run)


@get("/runs", guards=[within_reach])
async def list_runs(
    request: ApiRequest, status: FromQuery[Status | None] = None, cursor: Cursor = None, limit: Limit = 50
) -> Page[Run]:
    return await runs.runs(
        request.db,
        request.caller.reader,
        workspace=None,
        thread=None,
        status=status,
        cursor=cursor,
        limit=limit,
    )


@get("/workspaces/{workspace:str}/runs", guards=[may_view])
async def list_workspace_runs(
    request: ApiRequest,
    thread: FromQuery[UUID | None] = None,
    status: FromQuery[Status | None] = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[Run]:
    reader, here = request.caller.reader, request.caller.here
    return await runs.runs(
        request.db, reader, workspace=here, thread=thread, status=status, cursor=cursor, limit=limit
    )


@get("/runs/{run:uuid}/timeline", guards=[may_view])
async def get_timeline(
    request: ApiRequest, run: FromPath[UUID], cursor: Cursor = None, limit: Limit = MAX_PAGE
) -> Page[Entry]:
    return await timeline.of_run(request.db, run, number_in(cursor) or 0, limit)


@get("/workspaces/{workspace:str}/threads", guards=[may_view])
async def list_threads(request: ApiRequest, cursor: Cursor = None, limit: Limit = 50) -> Page[Thread]:
    return await runs.threads(request.db, request.caller.here, cursor, limit)


@get("/threads/{thread:uuid}/timeline", guards=[may_view])
async def get_thread_timeline(
    request: ApiRequest,
    thread: FromPath[UUID],
    cursor: Cursor = None,
    limit: Annotated[int, QueryParameter(ge=1, le=MAX_LONG_PAGE)] = 20,
    entries: Annotated[int | None, QueryParameter(ge=1, le=MAX_PAGE)] = None,
) -> Page[Entry]:
    """The entries of the thread's latest `limit` runs, oldest first. `next` leads to earlier ones.

    With `entries`, a page holds about that many or 1 MiB, and may start within a run that has ended.
    """
    return await timeline.of_thread(request.db, thread, cursor, limit, entries)


@websocket("/runs/{run:uuid}/stream", guards=[may_view])
async def stream_run(socket: ApiSocket, run: FromPath[UUID], after: After = 0) -> None:
    await send_frames(socket, watch_run(socket.node, socket.caller.here, run, after))


@websocket("/workspaces/{workspace:str}/stream", guards=[may_view])
async def stream_workspace(
    socket: ApiSocket, after: Annotated[int | None, QueryParameter(ge=0, le=2**62)] = None
) -> None:
    await send_frames(socket, watch_workspace(socket.node, socket.caller.here, after))
