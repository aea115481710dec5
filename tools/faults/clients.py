"""People who give agents mixed work, and keep their own record of what they sent and were told."""

import random
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field

import httpx

from harness.api import Workspace
from harness.model import ScriptedModel, call

MARK = 'import sys, time\nopen("marks", "a").write(sys.argv[1] + "\\n")\ntime.sleep(float(sys.argv[2]))\n'
GEAR = "import json, sys, time\ntime.sleep(0.1)\nprint(json.load(sys.stdin))\n"


@dataclass
class Sent:
    run: str
    text: str
    forgotten: bool = False
    cancelled: bool = False


@dataclass
class Client:
    workspace: Workspace
    model: ScriptedModel
    dice: random.Random
    sent: list[Sent] = field(default_factory=list)
    # The marks that may appear: approved, and not after an acknowledged cancel or revocation.
    allowed: set[str] = field(default_factory=set)
    revoked: set[str] = field(default_factory=set)
    error: BaseException | None = None

    def insist(self, method: str, path: str, body: object = None, key: str = "") -> httpx.Response:
        """Ask until the server gives a definite answer."""
        deadline, headers = time.monotonic() + 240, {"Idempotency-Key": key} if key else {}
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                reply = self.workspace.api.http.request(method, path, json=body, headers=headers)
                assert reply.status_code != 500, f"{method} {path}: {reply.text}"
                if reply.status_code not in (429, 503):
                    return reply
            time.sleep(0.2)
        raise TimeoutError(f"{method} {path} got no answer")

    def _step(self, depth: int) -> object:
        kind = self.dice.choices(["command", "read", "gear", "delegate"], [4, 2, 1, 2 * (depth == 0)])[0]
        if kind == "command":
            mark = f"m{self.dice.getrandbits(64):x}"
            return call("execute_command", command=f"python3 mark.py {mark} {self.dice.choice([0, 0.3, 1])}")
        if kind == "delegate":
            return call("delegate", agent="worker", task=self._script(depth + 1))
        return call("read_file", path="mark.py") if kind == "read" else call("gear_echo")

    def _script(self, depth: int = 0) -> str:
        count = self.dice.randint
        return self.model.script(
            *([self._step(depth) for _ in range(count(1, 2))] for _ in range(count(0, 3)))
        )

    def _send(self, thread: str) -> Sent:
        text = self._script()
        reply = self.insist(
            "POST", f"{self.workspace.path}/runs", {"input": text, "thread": thread}, uuid.uuid4().hex
        )
        assert reply.is_success, reply.text
        self.sent.append(Sent(reply.json()["id"], text))
        return self.sent[-1]

    def _answer(self, sent: Sent, approval: dict) -> None:
        mark, agent = (
            approval["arguments"]["command"].split()[2],
            f"{self.workspace.path}/agents/{approval['agent']}",
        )
        choice = self.dice.choices(["approve", "reject", "cancel", "revoke"], [12, 2, 1, 1])[0]
        if choice == "cancel":
            sent.cancelled = True
            assert self.insist("POST", f"/runs/{sent.run}/cancel").is_success
        elif choice == "revoke":
            assert self.insist("PATCH", agent, {"tools": ["read_file"]}).is_success
        (self.allowed if choice == "approve" and not sent.cancelled else self.revoked).add(mark)
        verdict = {"allow": choice != "reject", "digest": approval["digest"]}
        self.insist("POST", f"/approvals/{approval['id']}/decision", verdict)
        if choice == "revoke":  # It stays revoked until the run has ended.
            self.see_through(sent, revoking=True)
            assert self.insist("PATCH", agent, {"tools": None}).is_success

    def see_through(self, sent: Sent, *, revoking: bool = False) -> None:
        deadline = time.monotonic() + 600
        while not self.insist("GET", f"/runs/{sent.run}?wait=1").json()["finished_at"]:
            assert time.monotonic() < deadline, f"run {sent.run} neither ends nor waits for a person"
            for approval in self.insist("GET", f"/approvals?status=pending&run_id={sent.run}").json()[
                "items"
            ][:1]:
                if revoking:
                    self.insist(
                        "POST",
                        f"/approvals/{approval['id']}/decision",
                        {"allow": False, "digest": approval["digest"]},
                    )
                else:
                    self._answer(sent, approval)

    def _forget(self, sent: Sent) -> None:
        first = self.insist("GET", f"/runs/{sent.run}/timeline").json()["items"][0]
        reply = self.insist("DELETE", f"/entries/{first['id']}")
        assert reply.is_success, reply.text
        sent.forgotten = True

    def work(self, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                thread = f"t{len(self.sent) // 6}"
                batch = [self._send(thread) for _ in range(self.dice.randint(1, 2))]
                if self.dice.random() < 0.1:
                    time.sleep(self.dice.random() / 5)
                    batch[0].cancelled = True
                    assert self.insist("POST", f"/runs/{batch[0].run}/cancel").is_success
                for sent in batch:
                    self.see_through(sent)
                if self.dice.random() < 0.2:
                    self._forget(batch[0])
        except Exception as error:  # noqa: BLE001  The checker reports it.
            self.error = error
