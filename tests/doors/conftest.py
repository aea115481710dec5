import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.engines import Engines
from harness.replays import COUNTER


class Receiver(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        got = self.server.got.setdefault(self.path, [])
        got.append((self.headers, self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(500 if self.path.startswith("/flaky") and len(got) == 1 else 204)
        self.end_headers()


@pytest.fixture(scope="session")
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as running:
        running.got, running.url = {}, f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.05,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture(scope="session")
def server(_session_servers, receiver):
    """Each service in its own process and role, with two runners, the web, an MCP server and a callback host."""
    with Engines() as engines:
        config = engines.config("duckduckgo") | {"triggers": {"callback_hosts": [receiver.url]}}
        config["mcp"] = {"servers": {"counter": COUNTER}}
        yield _session_servers(config, flags=["--split", "--runners", "2"], env=engines.env)
        engines.shutdown()
