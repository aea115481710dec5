"""Open a sandboxed shell on a workspace's files."""

import os
import shutil
import signal
import sys
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click
import msgspec
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.main import OPTIONS
from cogward_cli.output import note, say, table, when
from cogward_cli.sockets import socket_to
from cogward_proto.terminals import TerminalExit, TerminalSize

_DETACH = b"\x1d"


def _size() -> TerminalSize:
    size = shutil.get_terminal_size()
    return TerminalSize(size.lines, size.columns)


@contextmanager
def _raw(socket: ClientConnection) -> Iterator[None]:
    def resize() -> None:
        with suppress(ConnectionClosed):
            socket.send(msgspec.json.encode(_size()).decode())

    if not sys.stdin.isatty():
        yield
        return
    saved = termios.tcgetattr(sys.stdin)
    signal.signal(signal.SIGWINCH, lambda *_: threading.Thread(target=resize).start())
    resize()
    try:
        tty.setraw(sys.stdin)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, saved)


def _send_keys(socket: ClientConnection) -> None:
    with suppress(ConnectionClosed, OSError):
        while keys := os.read(sys.stdin.fileno(), 4096):
            if keys == _DETACH:
                socket.close()
                return
            socket.send(keys)
        socket.send(b"\nexit\n")


def _attach(socket: ClientConnection) -> TerminalExit | None:
    with _raw(socket):
        threading.Thread(target=_send_keys, args=(socket,), daemon=True).start()
        for frame in socket:
            if isinstance(frame, str):
                return msgspec.json.decode(frame, type=TerminalExit)
            sys.stdout.buffer.write(frame)
            sys.stdout.buffer.flush()
    return None


@click.command()
@workspace_option
@click.option("--scratch", is_flag=True, help="For admins: an empty folder instead of the workspace's files.")
@click.option("--attach", metavar="ID", help="Come back to one of your terminals.")
@click.option("--list", "list_", is_flag=True, help="List your terminals.")
@click.option("--close", metavar="ID", help="End one of your terminals.")
def command(workspace: str, scratch: bool, attach: str | None, list_: bool, close: str | None) -> int:
    """Open a sandboxed shell on a workspace's files. Ctrl-] leaves it running; with --json it is only opened."""
    client, terminals = connect(), path("workspaces", workspace, "terminals")
    if list_:
        table(
            client.items(terminals),
            {"id": "id", "scratch": "scratch", "opened": lambda each: when(each["opened_at"])},
            "No terminals.",
        )
        return 0
    if close:
        client.delete(terminals + path(close))
        say("Closed.", {"id": close})
        return 0
    new = msgspec.structs.asdict(_size()) | {"scratch": scratch}
    terminal = {"id": attach} if attach else client.post(terminals, new)
    if OPTIONS.json:
        say("", terminal)
        return 0
    with socket_to(client, terminals + path(terminal["id"], "stream")) as socket:
        ended = _attach(socket)
    if ended is None:
        note(f"\nStill open: cogward terminal -w {workspace} --attach {terminal['id']}")
    elif ended.reason:
        note(f"\nThe terminal ended: {ended.reason}.")
    return 0 if ended is None else 1 if ended.status is None else ended.status
