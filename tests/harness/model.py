"""An OpenAI-compatible server that follows scripts and records what it is sent.

    prompt = model.script(call("read_file", path="a.txt"), "The answer.")

A conversation whose last user message holds `prompt` gets those replies in turn. The place in the
script comes from the history, as with a real model, so a run may crash and ask again.
"""

import json
import re
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    tool: str
    arguments: str


def call(tool, /, **arguments):
    return Call(tool, json.dumps(arguments))


@dataclass
class Reply:
    """The long form of a reply. A script also takes text, a Call, a list of them, or a function of the request."""

    text: str = ""
    calls: list = field(default_factory=list)
    finish: str | None = None
    usage: tuple | None = (100, 10)
    status: int = 200
    gate: threading.Event | None = None  # The reply stops after its first word until this is set.


def check_history(messages):
    unanswered = set()
    for message in messages:
        if message["role"] == "tool":
            unanswered.remove(message["tool_call_id"])
        else:
            assert not unanswered, "a call has no result"
            unanswered = {made["id"] for made in message.get("tool_calls") or ()}
            for made in message.get("tool_calls") or ():
                assert isinstance(json.loads(made["function"]["arguments"]), dict)
    assert not unanswered, "a call has no result"


def _as_reply(step):
    if isinstance(step, str):
        return Reply(step)
    if isinstance(step, Call | list):
        return Reply(calls=step if isinstance(step, list) else [step])
    return step


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._start(200, "application/json")
        self.wfile.write(b'{"data": [{"id": "scripted"}]}')

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        try:
            reply = self.server.reply_to(request)
        except (AssertionError, KeyError, ValueError) as error:
            reply = Reply(f"invalid request: {error!r}", status=400)
        with suppress(ConnectionError):
            if reply.status == 200:
                self._stream(reply)
            else:
                self._start(reply.status, "application/json")
                self.wfile.write(json.dumps({"error": {"message": reply.text}}).encode())

    def _start(self, status, kind):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()

    def _send(self, delta=None, finish=None, **more):
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        self.wfile.write(f"data: {json.dumps({'choices': choices, **more})}\n\n".encode())

    def _stream(self, reply):
        self._start(200, "text/event-stream")
        for word in re.findall(r"\s*\S+|\s+", reply.text) or [""]:
            self._send({"content": word})
            if reply.gate:
                reply.gate.wait(100)
        for n, made in enumerate(reply.calls):
            function = {"name": made.tool, "arguments": made.arguments}
            self._send(
                {"tool_calls": [{"index": n, "id": f"c{n}", "type": "function", "function": function}]}
            )
        self._send({}, reply.finish or ("tool_calls" if reply.calls else "stop"))
        if reply.usage:
            self._send(usage={"prompt_tokens": reply.usage[0], "completion_tokens": reply.usage[1]})
        self.wfile.write(b"data: [DONE]\n\n")


class ScriptedModel(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, address="127.0.0.1"):
        super().__init__((address, 0), _Handler)
        self.url = f"http://{address}:{self.server_port}/v1"
        self._scripts = {}
        self._requests = {}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *replies):
        prompt = f"script-{uuid.uuid4().hex[:12]}"
        self._scripts[prompt], self._requests[prompt] = replies, []
        return prompt

    def requests(self, prompt):
        """The request bodies that a script has answered."""
        return self._requests[prompt]

    def results(self, prompt):
        """The tool results in the last request that a script answered."""
        return [m["content"] for m in self.requests(prompt)[-1]["messages"] if m["role"] == "tool"]

    def reply_to(self, request):
        messages = request["messages"]
        check_history(messages)
        start = max(n for n, message in enumerate(messages) if message["role"] == "user")
        named = re.findall(r"script-[0-9a-f]{12}", messages[start]["content"])
        if not named:
            return Reply("No script.")
        self._requests[named[-1]].append(request)
        done, script = sum(m["role"] == "assistant" for m in messages[start:]), self._scripts[named[-1]]
        step = script[done] if done < len(script) else "Done."
        return _as_reply(step(request) if callable(step) else step)
