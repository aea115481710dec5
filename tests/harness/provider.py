"""A model server that sends exactly the bytes that a test queues, and streams in each provider's format."""

import json
import ssl
import subprocess
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.api import unique


@dataclass
class Answer:
    body: bytes | list = b""  # A list holds chunks, and pauses in seconds.
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict | None
    at: float


def events(*payloads):
    return b"".join(
        b"data: %b\n\n" % (one if isinstance(one, bytes) else json.dumps(one).encode()) for one in payloads
    )


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def openai_text(text):
    return events(delta(content=text), delta("stop"), b"[DONE]")


def ollama_lines(*messages, **last):
    lines = [*({"message": message} for message in messages), {"done": True, "done_reason": "stop", **last}]
    return b"".join(json.dumps(line).encode() + b"\n" for line in lines)


def anthropic_events(*blocks, stop="end_turn", usage=None):
    """Each block is its start and then its deltas."""
    sent = [
        {
            "type": "message_start",
            "message": {"usage": {"output_tokens": 1, **(usage or {"input_tokens": 9})}},
        }
    ]
    for index, (start, *deltas) in enumerate(blocks):
        sent.append({"type": "content_block_start", "index": index, "content_block": start})
        sent += [{"type": "content_block_delta", "index": index, "delta": one} for one in deltas]
        sent += [{"type": "ping"}, {"type": "content_block_stop", "index": index}]
    sent.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}})
    sent.append({"type": "message_stop"})
    return b"".join(b"event: %b\n%b" % (one["type"].encode(), events(one)) for one in sent)


def self_signed(path):
    """Write a key and a certificate for 127.0.0.1 to one file."""
    options = "-x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", "req", *options.split(), "-subj", f"/CN={path.stem}", "-keyout", "-"]
    path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return path


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        mock, body = self.server, self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = Seen(self.path, headers, json.loads(body) if body else None, time.monotonic())
        mock.seen.append(seen)
        if self.path in mock.pages:
            page = mock.pages[self.path]
            answer = Answer(json.dumps(page(seen.body) if callable(page) else page).encode())
        elif seen.body and "messages" in seen.body and mock.answers:
            answer = mock.answers.popleft()
        else:
            answer = Answer(b'{"error": "not found"}', 404)
        with suppress(ConnectionError):
            self._send(answer if isinstance(answer, Answer) else Answer(answer))

    def do_GET(self):
        self.do_POST()

    def _send(self, answer):
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value)
        self.end_headers()
        for part in answer.body if isinstance(answer.body, list) else [answer.body]:
            if isinstance(part, bytes):
                self.wfile.write(part)
            else:
                self.server.closing.wait(part)


class MockProvider(ThreadingHTTPServer):
    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.answers, self.pages, self.seen = deque(), {}, []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def be_ollama(self, **capabilities):
        """List these models, each with its capabilities. None stands for an Ollama too old to name them."""
        self.pages["/api/tags"] = {"models": [{"name": name} for name in capabilities]}
        self.pages["/api/show"] = lambda asked: {"capabilities": capabilities[asked["model"]]}

    @property
    def chats(self):
        return [seen for seen in self.seen if seen.body and "messages" in seen.body]


def add_model(server, endpoint, kind="openai-compatible", model=None, **provider):
    """A new provider with one model. `model` holds the model's fields."""
    made = server.api.post(
        "/providers", {"name": unique("p"), "kind": kind, "endpoint": endpoint, **provider}
    )
    return server.api.post(
        "/models", {"provider": made["name"], "name": unique("m"), "model": "m", **(model or {})}
    )
