"""People who give agents mixed work, and keep their own record of what they sent and were told."""

import random
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import httpx
from marks import Marks
from records import Desk, Effect, Sent

from harness.api import Api, Workspace, unique
from harness.model import Call, ScriptedModel, call
from harness.server import Server

_PATIENCE = 240


@dataclass
class Client:
    server: Server
    api: Api
    model: ScriptedModel
    marks: Marks
    dice: random.Random
    desks: list[Desk] = field(default_factory=list)
    error: BaseException | None = None

    def _ask(self, method: str, path: str, body: object = None, key: str = "") -> httpx.Response | None:
        """None where the answer leaves open whether it was done."""
        headers = {"Idempotency-Key": key} if key else {}
        with suppress(httpx.TransportError):
            reply = self.api.http.request(method, path, json=body, headers=headers)
            assert reply.status_code != 500, f"{method} {path}: {reply.text}"
            if reply.status_code not in (429, 503):
                return reply
        return None

    def _insist(
        self, method: str, path: str, body: object = None, key: str = "", also: int = 0
    ) -> httpx.Response:
        """Ask until the server gives a definite answer: a success, or the status `also`."""
        deadline = time.monotonic() + _PATIENCE
        while (reply := self._ask(method, path, body, key)) is None:
            assert time.monotonic() < deadline, f"{method} {path} got no answer"
            time.sleep(0.2)
        assert reply.is_success or reply.status_code == also, f"{method} {path}: {reply.text}"
        return reply

    def _new_desk(self) -> Desk:
        """One whose making met no fault: a grant that is still on its way could undo a revocation."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            name = unique("ws")
            (root := self.server.roots / name).mkdir()
            steps = {
                "/workspaces": {"name": name, "model": "scripted", "root": str(root)},
                f"/workspaces/{name}/agents": {"name": "worker", "role": "You work."},
                f"/workspaces/{name}/wires": {"source": "orchestrator", "target": "worker"},
                f"/workspaces/{name}/gears": {"gear": "mark"},
            }
            if all((reply := self._ask("POST", *step)) and reply.is_success for step in steps.items()):
                return Desk(Workspace(self.api, "", name, root))
            time.sleep(0.2)
        raise TimeoutError("no workspace could be made")

    def _interfere(self, sent: Sent, how: str | None) -> None:
        path = sent.desk.workspace.path
        if how == "cancel":
            sent.cancelling = True
            sent.accepted.wait(_PATIENCE)
            self._insist("POST", f"/runs/{sent.run}/cancel")
            sent.cancelled = min(sent.cancelled, time.monotonic())
        elif how:
            if how in ("gear", "wire"):
                grant = "gears/mark" if how == "gear" else "wires/orchestrator/worker"
                self._insist("DELETE", f"{path}/{grant}", also=404)
            else:
                self._insist("PATCH", f"{path}/agents/{how}", {"tools": ["list_directory"]})
            sent.desk.revoked.setdefault(how, time.monotonic())

    def _interference(self, effect: Effect, chance: float) -> str | None:
        """One that reaches this call."""
        ways = ["cancel", effect.agent, *["gear"] * 2 * (effect.kind == "gear")]
        ways += ["wire"] * 2 * (effect.kind == "delegation" or effect.agent == "worker")
        return self.dice.choice(ways) if self.dice.random() < chance else None

    def _call(self, sent: Sent, agent: str, reply: list[Effect]) -> Call:
        weights = {"command": 8, "gear": 5, "stray": 1, "read": 2, "delegation": 4 * (agent != "worker")}
        (kind,) = self.dice.choices(list(weights), list(weights.values()))
        if kind == "read":
            return call("list_directory", path=".")
        effect = Effect(kind, f"mark-{self.dice.getrandbits(64):016x}", agent)
        words = [effect.mark, self.dice.choice(["0", "0.3", "1"])]
        effect.behind = next((other for other in reversed(reply) if other.kind == "command"), None)
        reply.append(effect)
        sent.effects.append(effect)
        if kind == "command":
            effect.approve, effect.interference = self.dice.random() < 0.87, self._interference(effect, 0.12)
            return call("execute_command", command=f"python3 {self.marks.script} {' '.join(words)}")
        if kind == "delegation":
            return call("delegate", agent="worker", task=f"{effect.mark} {self._script(sent, effect)}")
        return call("gear_mark" if kind == "gear" else "gear_stray", words=words)

    def _reply(self, sent: Sent, task: Effect | None, size: int) -> Callable[[dict], object]:
        """The model's next reply. Some wait for a cancel or a revocation, which is then newer than the prompt."""
        effects: list[Effect] = []
        calls = [self._call(sent, "worker" if task else "orchestrator", effects) for _ in range(size)]
        interference = self._interference(effects[0], 0.1) if effects else None

        def give(_request: dict) -> object:
            if task:
                task.heard = min(task.heard, time.monotonic())
            self._interfere(sent, interference)
            for effect in effects:
                effect.asked = min(effect.asked, time.monotonic())
            return calls or sent.answer

        return give

    def _script(self, sent: Sent, task: Effect | None = None) -> str:
        sizes = [self.dice.randint(1, 2) for _ in range(self.dice.randint(0, 3))]
        return self.model.script(*(self._reply(sent, task, size) for size in (*sizes, 0)))

    def _send(self, desk: Desk, thread: str) -> Sent:
        before = [(other, other.forgotten) for other in desk.sent if other.thread == thread]
        sent = Sent(desk, thread, unique("answer"), before)
        sent.text = self._script(sent)
        body = {"input": sent.text, "thread": thread}
        sent.run = self._insist("POST", f"{desk.workspace.path}/runs", body, uuid.uuid4().hex).json()["id"]
        sent.accepted.set()
        desk.sent.append(sent)
        return sent

    def _see_through(self, sent: Sent) -> None:
        """The later of two calls is answered first, so that an approved call waits and can still be stopped."""
        deadline = time.monotonic() + 600
        while not self._insist("GET", f"/runs/{sent.run}?wait=1").json()["finished_at"]:
            assert time.monotonic() < deadline, f"run {sent.run} neither ends nor waits for a person"
            listed = self._insist("GET", f"/approvals?status=pending&run_id={sent.run}").json()["items"]
            pending = {approval["arguments"]["command"].split()[2]: approval for approval in listed}
            for effect in reversed(sent.effects):
                if approval := pending.get(effect.mark):
                    self._interfere(sent, effect.interference)
                    effect.answered = min(effect.answered, time.monotonic())
                    verdict = {"allow": effect.approve, "digest": approval["digest"]}
                    self._insist("POST", f"/approvals/{approval['id']}/decision", verdict, also=409)

    def _forget(self, sent: Sent) -> None:
        first = self._insist("GET", f"/runs/{sent.run}/timeline").json()["items"][0]
        self._insist("DELETE", f"/entries/{first['id']}")
        sent.forgotten = True

    def _round(self, desk: Desk) -> None:
        thread = f"t{len(desk.sent) // 6}"
        batch = [self._send(desk, thread) for _ in range(self.dice.randint(1, 2))]
        if self.dice.random() < 0.1:
            time.sleep(self.dice.random() / 5)
            self._interfere(batch[0], "cancel")
        for sent in batch:
            self._see_through(sent)
        if self.dice.random() < 0.3:
            self._forget(batch[0])

    def work(self, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                if not self.desks or self.desks[-1].revoked:
                    self.desks.append(self._new_desk())
                self._round(self.desks[-1])
        except Exception as error:  # noqa: BLE001  The checker reports it.
            self.error = error
