"""Input that never ends, from a client or from a server, and how much of it was taken."""

import json
import select
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cogward_proto.limits import MIB

IN_TRANSIT = 24 * MIB  # What the kernel and the libraries on both sides may hold, unread.


def begin_request(server, line, *headers, token=True):
    """A connection on which a request's head has been sent, all but its last, empty line."""
    host, port = server.url.removeprefix("http://").split(":")
    connection = socket.create_connection((host, int(port)), timeout=90)
    signed = [f"Authorization: Bearer {server.token}"] if token else []
    connection.sendall("".join(f"{each}\r\n" for each in (line, f"Host: {host}", *signed, *headers)).encode())
    return connection


def send_until_answered(connection, block):
    """Send the block again and again. Gives the answer's start, and the bytes sent before it came."""
    sent, rest = 0, b""
    while not select.select([connection], [connection], [], 90)[0]:
        rest = rest or memoryview(block)
        count = connection.send(rest)
        sent, rest = sent + count, rest[count:]
    return connection.recv(4096), sent


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


@dataclass
class Flood:
    """A reply: `start`, then `block` for as long as anyone reads."""

    start: bytes = b""
    block: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=lambda: {"content-type": "application/json"})
    sent: int = 0


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        flood = self.server.answer(json.loads(body) if body.startswith(b"{") else None)
        with suppress(ConnectionError):
            self.send_response(flood.status)
            for header in flood.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(flood.start)
            block = flood.block * (65536 // len(flood.block) + 1) if flood.block else b""
            while block:
                flood.sent += self.wfile.write(block)

    do_GET = do_DELETE = do_POST  # noqa: N815


class Flooder(ThreadingHTTPServer):
    """`answer` gives the Flood for a request's JSON."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.answer = f"http://127.0.0.1:{self.server_port}", lambda _: Flood(status=404)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def always(self, flood):
        self.answer = lambda _: flood
        return flood
