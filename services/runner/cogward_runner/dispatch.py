"""The runner's side of a call: hand it to the one process that was named, and learn its fate."""

import asyncio
import time
from collections import defaultdict
from typing import Any, Literal

import msgspec

from cogward_boundaries.redaction import redact, redact_json
from cogward_bus.bus import UndeliveredError
from cogward_node.calls import START_WITHIN
from cogward_node.handlers import every
from cogward_node.node import Node
from cogward_proto import calls
from cogward_proto import run_events as ev
from cogward_proto.callers import SYSTEM, Caller, Role
from cogward_proto.calls import Approved, Execution, Keys, Preview, Progress, Result
from cogward_proto.decisions import Decision
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing, Text, new_id
from cogward_proto.subjects import Service
from cogward_proto.tools import Effect, Json, Tool
from cogward_runner.lease import Lease
from cogward_telemetry import tracing
from cogward_views import workspaces
from cogward_views.trees import OpenCall, OpenRun

_PRESUMED_DEAD = 3  # Seconds without a listener, while NATS itself is there.
_MOST_ATTEMPTS = {"not_started": 40, "relinked": 6, "repeat": 6}
_UNKNOWN = (
    "Outcome unknown: the process that ran this call stopped before it reported back. "
    "It may or may not have taken effect. Check before trying it again."
)


def _described(call: OpenCall, progress: Progress) -> tracing.Attributes:
    outcome = progress.result.outcome if progress.result else progress.state
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.tool,
        "gen_ai.tool.call.id": call.key,
        "error.type": None if outcome == "ok" else outcome,
    }


class Owners:
    """The processes that this runner names for calls, and the calls that they may let go of."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._processes: dict[tuple[Service, int], str] = {}
        self._done: defaultdict[tuple[Service, str], list[str]] = defaultdict(list)

    async def process(self, owner: Service, shard: int) -> str:
        if (owner, shard) not in self._processes:
            self._processes[owner, shard] = (
                await self._node.bus.ask(calls.HELLO[owner], SYSTEM, Nothing(), shard)
            ).id
        return self._processes[owner, shard]

    def forget(self, process: str) -> None:
        self._processes = {key: known for key, known in self._processes.items() if known != process}

    def release(self, start: ev.Start, key: str) -> None:
        if start.owner in calls.OWNERS:
            self._done[start.owner, start.process].append(key)

    async def send_releases(self) -> None:
        done, self._done = self._done, defaultdict(list)
        for (owner, process), keys in done.items():
            await self._node.bus.send(calls.RELEASE[owner], SYSTEM, Keys(keys), process)


@every(0.2)
async def send_releases(node: Node) -> None:
    await node.part(Owners).send_releases()


class Dispatcher:
    def __init__(self, lease: Lease, attachment: bytes | None) -> None:
        self.lease = lease
        self._attachment = attachment
        self._owners = lease.node.part(Owners)
        self._prepared: dict[str, tuple[Caller, Execution]] = {}
        self._began: dict[str, float] = {}

    async def _execution(
        self, run: OpenRun, call: OpenCall, tool: Tool[Any], decision: Decision
    ) -> tuple[Caller, Execution, int]:
        lease = self.lease
        definitions = await lease.definitions()
        role: Role = await definitions.read(workspaces.role, lease.caller.person)
        caller = msgspec.structs.replace(
            lease.caller, role=role, agent=run.agent, run=lease.tree.id, call=call.id
        )
        answer, seen = call.answer, call.approval and call.approval.content
        execution = Execution(
            key=call.key,
            not_after=time.time() + START_WITHIN,
            tool=tool.name,
            handler=tool.family or tool.name,
            arguments=decision.arguments or {},
            place=definitions.place,
            timeout=tool.timeout or lease.node.settings.runs.tool_timeout,
            target=dict(tool.target),
            approved=Approved(answer.by, answer.method, seen.base) if answer and seen else None,
            attachment=self._attachment,
        )
        return caller, execution, definitions.workspace.shard if tool.owner == "executor" else 0

    async def preview(self, run: OpenRun, call: OpenCall, tool: Tool[Any], decision: Decision) -> Preview:
        if not tool.previews:
            return Preview()
        caller, execution, shard = await self._execution(run, call, tool, decision)
        preview = await self.lease.node.bus.ask(calls.PREVIEW[tool.owner], caller, execution, shard)
        return msgspec.structs.replace(preview, diff=preview.diff and redact(preview.diff))

    async def prepare(self, run: OpenRun, call: OpenCall, tool: Tool[Any], decision: Decision) -> ev.Start:
        """Name the process for a call. Nothing is sent until the start is committed."""
        caller, execution, shard = await self._execution(run, call, tool, decision)
        self._began[call.key] = time.monotonic()
        if tool.owner not in calls.OWNERS:
            return ev.Start(tool.owner, "", 0)
        process = await self._owners.process(tool.owner, shard)
        self._prepared[call.key] = (caller, execution)
        return ev.Start(tool.owner, process, execution.timeout)

    def elapsed(self, call: OpenCall) -> int:
        now = time.monotonic()
        return round((now - self._began.pop(call.key, now)) * 1000)

    async def see_through(self, call: OpenCall) -> None:
        """Deliver a call that we started, or collect one from before a crash, and commit its fate."""
        assert call.started
        assert call.started.start
        started, start, key, tree = call.started, call.started.start, call.key, self.lease.tree
        try:
            with tracing.span("runner", f"execute_tool {call.tool}"):
                progress = await self._deliver(key, start)
                if progress.state == "running":
                    progress = await self._collect(key, start)
                if tracing.is_on():
                    tracing.note(_described(call, progress))
            if progress.state != "done":
                self._owners.forget(start.process)
                await asyncio.sleep(0.025 * call.attempt)
            await self.lease.commit(self._fate(call, started, progress), still=lambda: tree.is_open(call))
        finally:
            # Not after a takeover: the next runner still needs the result.
            if call.key != key or not tree.is_open(call):
                self._owners.release(start, key)

    async def _deliver(self, key: str, start: ev.Start) -> Progress:
        if (prepared := self._prepared.pop(key, None)) is None:
            return Progress("running")
        try:
            return await self.lease.node.bus.ask_once(calls.START[start.owner], *prepared, start.process)
        except UndeliveredError:
            return Progress("not_started")
        except RefusedError:
            return Progress("running")

    async def _collect(self, key: str, start: ev.Start) -> Progress:
        bus, heard = self.lease.node.bus, time.monotonic()
        while True:
            patience = start.timeout + 30
            try:
                progress = await bus.ask_once(calls.COLLECT[start.owner], SYSTEM, Keys([key]), start.process)
                if progress.state != "running":
                    return progress
                heard = time.monotonic()
            except RefusedError as error:
                if not bus.connected:
                    heard = time.monotonic()
                elif isinstance(error, UndeliveredError):
                    patience = _PRESUMED_DEAD
                await asyncio.sleep(0.1)
            if time.monotonic() - heard > patience:
                return Progress("lost")

    def _fate(self, call: OpenCall, started: ev.CallDecided, progress: Progress) -> list[ev.RunEvent]:
        result = progress.result
        if progress.state == "not_started":
            return [self.reset(call, "not_started")]
        if result is None and Effect.SAFE_TO_REPEAT in started.effects:
            return [self.reset(call, "repeat")]
        if result and result.relinked is not None:
            return [self.reset(call, "relinked", result.relinked)]
        result = result or Result(_UNKNOWN, "unknown")
        finished = ev.CallFinished(
            run=call.run,
            call=call.id,
            tool=call.tool,
            outcome=result.outcome,
            ms=self.elapsed(call),
            size=len(result.text),
            untrusted=Effect.RETURNS_UNTRUSTED in started.effects,
            content=ev.Output(redact(result.text), redact_json(result.details)),
        )
        follow_ups = (
            ev.CallRequested(
                run=call.run,
                call=new_id(),
                tool=more.tool,
                exclusive=True,
                within=call.id,
                content=as_text(more.arguments),
            )
            for more in result.follow_ups
        )
        return [finished, *follow_ups]

    def reset(
        self, call: OpenCall, why: Literal["not_started", "relinked", "repeat"], arguments: Json | None = None
    ) -> ev.RunEvent:
        if call.attempt < _MOST_ATTEMPTS[why]:
            return ev.CallReset(
                run=call.run, call=call.id, why=why, content=as_text(arguments) if arguments else None
            )
        content = ev.Output(_UNKNOWN if why == "repeat" else "It could not be started, and did not run.")
        outcome: calls.Outcome = "unknown" if why == "repeat" else "error"
        return ev.CallFinished(run=call.run, call=call.id, tool=call.tool, outcome=outcome, content=content)


def as_text(arguments: Json) -> Text:
    return Text(redact(msgspec.json.encode(arguments).decode()))
