"""The OpenAI-compatible door, where a workspace is a model."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any

import msgspec
from litestar import Response, get, post
from litestar.params import FromPath
from litestar.response import Stream

from cogward_gateway.bodies import check_json
from cogward_gateway.doors import attempts
from cogward_gateway.doors.attempts import Attempt
from cogward_gateway.doors.chat import Chat, error_of
from cogward_gateway.doors.chat_requests import conversation_of, parse
from cogward_gateway.doors.chat_threads import History
from cogward_gateway.permissions import enter, within_reach
from cogward_gateway.problems import MEDIA_TYPE, respond
from cogward_gateway.requests import ApiRequest
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.runs import START_RUN
from cogward_proto.tools import Json
from cogward_proto.workspaces import Access

_MODELS = """select w.name as id, 'model' as object, extract(epoch from w.created_at)::bigint as created,
        'cogward' as owned_by
    from registry.reach($1) r join registry.workspaces w on w.id = r.workspace where r.access >= $2"""


def _refusal(_: object, error: Exception) -> Response[Json]:
    found, told = error_of(error)
    return Response(
        msgspec.structs.asdict(found) | told,
        status_code=found.status,
        media_type=MEDIA_TYPE,
        headers=respond(None, RefusedError(found.code, found.detail)).headers,
    )


_DOOR: dict[str, Any] = {
    "guards": [within_reach],
    "exception_handlers": {Exception: _refusal},
    "include_in_schema": False,
    "status_code": 200,
}


async def _inside(request: ApiRequest, model: str) -> Caller:
    try:
        return await enter(request.db, request.caller, Access.WORK, "workspace", model)
    except RefusedError as error:
        if error.code != "not_found":
            raise
        raise RefusedError("not_found", "there is no such model; /v1/models lists your workspaces") from None


@get("/v1/models", **_DOOR)
async def list_chat_models(request: ApiRequest) -> Json:
    rows = await request.db.fetch(f"{_MODELS} order by w.name", request.caller.reader, Access.WORK)
    return {"object": "list", "data": [dict(row) for row in rows]}


@get("/v1/models/{model:str}", **_DOOR)
async def get_chat_model(request: ApiRequest, model: FromPath[str]) -> Json:
    caller = await _inside(request, model)
    (row,) = await request.db.fetch(f"{_MODELS} and w.id = $3", caller.reader, Access.WORK, caller.here)
    return dict(row)


async def _while_connected(request: ApiRequest, attempt: Attempt, work: Coroutine[Any, Any, Json]) -> Json:
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        return working.result() if working.done() else {}
    finally:
        leaving.cancel()
        if working.cancel():
            request.node.spawn(attempt.end(answered=False))


@post("/v1/chat/completions", **_DOOR)
async def create_chat_completion(request: ApiRequest) -> Response[Any]:
    asked = parse(check_json(await request.body()))
    caller, conversation = await _inside(request, asked.model), conversation_of(asked)
    attempt = await attempts.begin(
        request.node,
        caller,
        ("chat", conversation),
        retry=request.headers.get("x-stainless-retry-count", "0") != "0",
        key=request.headers.get("idempotency-key"),
    )
    history = History(attempt, conversation)
    chat, headers = Chat(attempt, history, asked), {"x-request-id": str(attempt.run)}
    if not attempt.started:
        await request.node.bus.ask(START_RUN, caller, await history.command())
    if not asked.stream:
        return Response(await _while_connected(request, attempt, chat.whole()), headers=headers)
    headers |= {"cache-control": "no-cache", "x-accel-buffering": "no"}
    return Stream(chat.streamed(int(time.time())), media_type="text/event-stream", headers=headers)


@post(["/v1/responses", "/v1/completions", "/v1/embeddings"], **_DOOR)
async def refuse_other_apis() -> Json:
    raise RefusedError(
        "not_found", "of OpenAI's API, Cogward serves only /v1/chat/completions and /v1/models"
    )
