"""A client of the HTTP API that fails a test on any status that it did not expect."""

import json
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import httpx
from websockets.sync.client import connect


def eventually(check, seconds=30):
    """Wait for `check` to give something true, and return it."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.03)
    return found


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


class Api:
    def __init__(self, url, token):
        self.url, self.token = url, token
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(
            base_url=f"{url}/api/v1", headers=self.headers, timeout=90, trust_env=False, verify=False
        )

    def request(self, method, path, /, body=None, expect=None, **params):
        """The JSON reply. `expect` is the status of a refusal, whose problem details come back."""
        response = self.http.request(method, path, json=body, params=params or None)
        assert response.status_code == expect if expect else response.is_success, (response, response.text)
        return response.json() if response.content else None

    def get(self, path, /, **options):
        return self.request("GET", path, **options)

    def post(self, path, body=None, /, **options):
        return self.request("POST", path, body, **options)

    def put(self, path, body=None, /, **options):
        return self.request("PUT", path, body, **options)

    def patch(self, path, body, /, **options):
        return self.request("PATCH", path, body, **options)

    def delete(self, path, /, **options):
        return self.request("DELETE", path, **options)

    def socket(self, path, **options):
        return connect(
            f"ws{self.url[4:]}/api/v1{path}", additional_headers=self.headers, proxy=None, **options
        )

    def wait(self, run):
        """The run once it has ended or waits for a person."""
        return self.get(f"/runs/{run['id']}", wait=60)

    def timeline(self, run, kind=None):
        return [e for e in self.get(f"/runs/{run['id']}/timeline")["items"] if kind in (None, e["kind"])]

    def approvals(self, run):
        return self.get("/approvals", status="pending", run_id=run["id"])["items"]

    def answer(self, approval, allow=True, **options):
        body = {"allow": allow, "digest": approval["digest"]}
        return self.post(f"/approvals/{approval['id']}/decision", body, **options)

    def approve_all(self, run):
        """Approve whatever the run asks until it ends."""
        while (run := self.wait(run))["status"] == "waiting":
            for approval in self.approvals(run):
                self.answer(approval)
        return run


def next_frame(socket):
    return json.loads(socket.recv(30))


@dataclass
class Workspace:
    api: Api
    id: str
    name: str
    root: Path | None

    @property
    def path(self):
        return f"/workspaces/{self.name}"

    def start(self, text, **fields):
        return self.api.post(f"{self.path}/runs", {"input": text, **fields})

    def run(self, text, **fields):
        """The run once it has ended or waits for a person."""
        return self.api.post(f"{self.path}/runs", {"input": text, **fields}, wait=60)

    def add_agent(self, name, wired_from="orchestrator", **fields):
        agent = self.api.post(f"{self.path}/agents", {"name": name, "role": f"You are {name}.", **fields})
        if wired_from:
            self.api.post(f"{self.path}/wires", {"source": wired_from, "target": name})
        return agent
