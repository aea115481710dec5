"""A stand-in for a model: an OpenAI-compatible server on loopback that follows scripts."""

import json
import re
import threading
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from cogward_proto.tools import Json


class Say(NamedTuple):
    text: str
    calls: tuple[tuple[str, Json], ...] = ()


# It yields replies, and is sent the results of each one's calls.
Script = Callable[[], Generator[Say, list[str], None]]


def _next_reply(scripts: Mapping[str, Script], messages: list[Json]) -> Say:
    """The script is chosen by the last message from a user, and played again over what has happened since."""
    start = max(n for n, message in enumerate(messages) if message["role"] == "user")
    if (task := next((task for task in scripts if task in messages[start]["content"]), None)) is None:
        return Say("I am a script, and know only the demo's tasks.")
    turns: list[list[str]] = []
    for message in messages[start + 1 :]:
        if message["role"] == "assistant":
            turns.append([])
        else:
            turns[-1].append(message["content"])
    playing = scripts[task]()
    reply = next(playing)
    try:
        for results in turns:
            reply = playing.send(results)
    except (StopIteration, ValueError, LookupError):
        return Say("A call did not give what my script expects, so I stop here.")
    return reply


class _Handler(BaseHTTPRequestHandler):
    server: "ScriptedModel"

    def log_message(self, format: str, *args: object) -> None:  # noqa: A002
        pass

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = _next_reply(self.server.scripts, request["messages"])
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        calls = [
            {
                "index": n,
                "id": f"call_{n}",
                "type": "function",
                "function": {"name": tool, "arguments": json.dumps(given)},
            }
            for n, (tool, given) in enumerate(reply.calls)
        ]
        with suppress(ConnectionError):
            for word in re.findall(r"\s*\S+", reply.text):
                self._send({"content": word})
                time.sleep(self.server.pause)
            self._send({"tool_calls": calls} if calls else {}, "tool_calls" if calls else "stop")
            self.wfile.write(b"data: [DONE]\n\n")

    def _send(self, delta: Json, finish: str | None = None) -> None:
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())


class ScriptedModel(ThreadingHTTPServer):
    """It serves until the process ends. `pause` is the time between words."""

    def __init__(self, scripts: Mapping[str, Script], pause: float) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts, self.pause = scripts, pause
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, daemon=True).start()
