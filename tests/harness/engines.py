"""Stand-ins for the search engines, on loopback, each answering in the shape that its API describes."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

KEYS = {"echopage": "echo-key-0123456789", "brave": "brave-key-0123456789"}
_KEY_HEADERS = {"echopage": "X-Api-Key", "brave": "X-Subscription-Token"}
PAGE = "https://example.com/gears?a=1&copy=2"
ANSWERS = {
    "echopage": {"results": [{"title": "Gears", "url": PAGE, "snippet": "Teeth & wheels"}]},
    "brave": {
        "web": {
            "results": [{"title": "Gears", "url": PAGE, "description": "<strong>Teeth</strong> &amp; wheels"}]
        }
    },
    "searxng": {"results": [{"title": "Gears", "url": PAGE, "content": "Teeth & wheels", "engine": "local"}]},
    "duckduckgo": {
        "Heading": "Gears",
        "Answer": "",
        "AbstractText": "Teeth & wheels",
        "AbstractURL": PAGE,
        "RelatedTopics": [
            {"Name": "Kinds", "Topics": [{"Text": "Worm gear", "FirstURL": "https://example.com/w"}]}
        ],
    },
}
EMPTY = {
    "echopage": {"results": []},
    "brave": {"type": "search"},
    "searxng": {"results": []},
    "duckduckgo": {"Heading": "", "AbstractText": "", "RelatedTopics": [], "Results": []},
}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        engine, query = url.path.split("/")[1], parse_qs(url.query).get("q", [""])[0]
        self.server.asked.append((engine, query))
        reply = self.server.replies.get((engine, query), ANSWERS[engine])
        reply = reply() if callable(reply) else reply
        if engine in KEYS and self.headers[_KEY_HEADERS[engine]] != KEYS[engine]:
            reply = 401
        with suppress(ConnectionError):
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("location", f"{self.server.url}/searxng/search?q=redirected")
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())


class Engines(ThreadingHTTPServer):
    """`replies[engine, query]` is JSON, bytes, a status, or a function that gives one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked, self.replies, self.connections = [], {}, 0
        self.env = {f"COGWARD_{name.upper()}_API_KEY": key for name, key in KEYS.items()}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def config(self, *order):
        """Every engine is pointed here, so that none can reach its real address."""
        return {
            "egress": True,
            "search": {"engines": list(order)} | {n: {"url": f"{self.url}/{n}"} for n in ANSWERS},
        }

    def asked_for(self, query):
        return [engine for engine, asked in self.asked if asked == query]
