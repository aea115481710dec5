"""Gears inside a workspace: who has them, and dry runs."""

import asyncio
from contextlib import aclosing

import msgspec
from litestar import delete, get, post, websocket
from litestar.params import FromPath, FromQuery, JSONBody

from cogward_boundaries.arguments import defaults, parse
from cogward_gateway.live_calls import watch_call
from cogward_gateway.permissions import may_view, may_work
from cogward_gateway.requests import ApiRequest, ApiSocket
from cogward_gateway.routes.runs import Wait
from cogward_gateway.sockets import while_permitted
from cogward_gateway.waiting import Waiters
from cogward_proto import gears as proto
from cogward_proto.errors import RefusedError
from cogward_proto.gears import GearGrant, GrantedGear, NewDryRun
from cogward_proto.messages import Page, new_id
from cogward_proto.runs import START_CALL, Run, StartCall
from cogward_views import gears

_GEARS = "/workspaces/{workspace:str}/gears"


@get(_GEARS, guards=[may_view])
async def list_gear_grants(request: ApiRequest) -> Page[GrantedGear]:
    return Page(await gears.grants(request.db, request.caller.here))


@post(_GEARS, guards=[may_work])
async def grant_gear(request: ApiRequest, data: JSONBody[GearGrant]) -> GrantedGear:
    """It takes effect while the gear is approved."""
    return await request.ask(proto.GRANT_GEAR, data)


@delete(_GEARS + "/{gear:str}", guards=[may_work])
async def revoke_gear(request: ApiRequest, gear: FromPath[str], agent: FromQuery[str | None] = None) -> None:
    await request.ask(proto.REVOKE_GEAR, GearGrant(gear, agent))


async def _dry_run(connection: ApiRequest | ApiSocket, name: str, asked: NewDryRun) -> StartCall:
    gear = await gears.gear(connection.db, name)
    tool = await gears.tool_of(connection.db, gear, asked.version or gear.version)
    arguments = defaults(tool) | asked.arguments  # As policy completes a real call's.
    call = {
        **tool.target,
        "arguments": arguments,
        "input_files": asked.input_files or arguments.get(proto.INPUT_FILES, []),
        "timeout": gear.timeout,
    }
    return StartCall(
        run=new_id(), tool=proto.DRY_RUN_GEAR.name, arguments=parse(msgspec.json.encode(call).decode())
    )


@post(_GEARS + "/{gear:str}/dry-run", guards=[may_work])
async def dry_run_gear(
    request: ApiRequest, gear: FromPath[str], data: JSONBody[NewDryRun], wait: Wait = 0
) -> Run:
    """Run any version in the sandbox, as a recorded call. The files that it returns are shown, not written."""
    call = await _dry_run(request, gear, data)
    return await request.node.part(Waiters).wait(call.run, wait, request.ask(START_CALL, call))


@websocket(_GEARS + "/{gear:str}/dry-run", guards=[may_work])
async def stream_dry_run(socket: ApiSocket, gear: FromPath[str]) -> None:
    """The client sends the request as its one frame. Listening starts before the gear does, so nothing is missed."""
    asked: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    async def listen() -> None:
        asked.set_result(await socket.receive_text())
        while True:
            await socket.receive_data("binary")

    async def send() -> None:
        try:
            call = await _dry_run(socket, gear, msgspec.convert(parse(await asked), NewDryRun))
        except msgspec.ValidationError as error:
            raise RefusedError("invalid", str(error)) from None
        async with aclosing(watch_call(socket.node, socket.caller, call)) as frames:
            async for frame in frames:
                await socket.send_text(msgspec.json.encode(frame).decode())

    await socket.accept()
    await while_permitted(socket, listen(), send())
