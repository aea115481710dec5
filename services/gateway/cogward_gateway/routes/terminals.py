"""Terminals, and the sandbox that they and gears run in."""

from uuid import UUID

import msgspec
from litestar import delete, get, post, websocket
from litestar.exceptions import WebSocketDisconnect
from litestar.params import FromPath, JSONBody

from cogward_gateway.permissions import may_work, signed_in
from cogward_gateway.requests import ApiRequest, ApiSocket
from cogward_gateway.sockets import while_permitted
from cogward_gateway.waiting import call_directly, output_of
from cogward_proto import terminals as proto
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing, Page
from cogward_proto.sandboxes import SANDBOX_STATUS, SandboxStatus
from cogward_proto.terminals import (
    NewTerminal,
    Terminal,
    TerminalCursor,
    TerminalInput,
    TerminalKeys,
    TerminalSize,
)
from cogward_views import workspaces

_TERMINALS = "/workspaces/{workspace:str}/terminals"
_decode = msgspec.json.Decoder(TerminalKeys | TerminalSize).decode


async def _shard(connection: ApiRequest | ApiSocket) -> int:
    return (await workspaces.workspace(connection.db, connection.caller.here)).shard


@get("/sandbox", guards=[signed_in])
async def get_sandbox(request: ApiRequest) -> SandboxStatus:
    """Which sandbox is in use, its ceilings, and whether the config file has waived it."""
    return await request.ask(SANDBOX_STATUS, Nothing(), 0)


@get(_TERMINALS, guards=[may_work])
async def list_terminals(request: ApiRequest) -> Page[Terminal]:
    """Your own."""
    return await request.ask(proto.LIST_TERMINALS, Nothing(), await _shard(request))


@post(_TERMINALS, guards=[may_work])
async def open_terminal(request: ApiRequest, data: JSONBody[NewTerminal]) -> Terminal:
    if not request.node.settings.terminal:
        raise RefusedError("forbidden", "terminals are off; set `terminal: true` in config.yaml")
    if data.scratch and not request.caller.is_admin:
        raise RefusedError("forbidden", "only an admin can open a scratch terminal")
    run = await call_directly(
        request.node, request.caller, proto.OPEN_TERMINAL.name, msgspec.to_builtins(data)
    )
    return Terminal(UUID(output_of(run)), data.scratch, run.created_at)


@delete(_TERMINALS + "/{terminal:uuid}", guards=[may_work])
async def close_terminal(request: ApiRequest, terminal: FromPath[UUID]) -> None:
    await request.ask(proto.CLOSE_TERMINAL, TerminalCursor(terminal), await _shard(request))


@websocket(_TERMINALS + "/{terminal:uuid}/stream", guards=[may_work])
async def stream_terminal(socket: ApiSocket, terminal: FromPath[UUID]) -> None:
    shard = await _shard(socket)
    await socket.accept()
    await while_permitted(socket, _show(socket, terminal, shard), _type(socket, terminal, shard))


async def _show(socket: ApiSocket, terminal: UUID, shard: int) -> None:
    offset = 0
    while not (output := await socket.ask(proto.READ_TERMINAL, TerminalCursor(terminal, offset), shard)).exit:
        offset = output.offset
        if output.data:
            await socket.send_bytes(output.data)
    await socket.send_text(msgspec.json.encode(output.exit).decode())


async def _type(socket: ApiSocket, terminal: UUID, shard: int) -> None:
    while (event := await socket.receive())["type"] == "websocket.receive":
        typed = _input(terminal, event.get("bytes"), event.get("text"))
        await socket.ask(proto.WRITE_TERMINAL, typed, shard)
    raise WebSocketDisconnect(detail="closed")


def _input(terminal: UUID, data: bytes | None, text: str | None) -> TerminalInput:
    if text is None:
        return TerminalInput(terminal, data or b"")
    try:
        frame = _decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise RefusedError("invalid", f"not an input or resize frame: {error}") from None
    if isinstance(frame, TerminalSize):
        return TerminalInput(terminal, size=frame)
    return TerminalInput(terminal, frame.text.encode())
