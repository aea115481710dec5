"""People's shells, with the scrollback that lets a page come back to one."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from cogward_executor.sandbox import Job, Process, Sandboxes
from cogward_executor.sandbox.masks import survey
from cogward_node.calls import Call, runs
from cogward_node.handlers import every, handles
from cogward_node.node import Node
from cogward_proto import terminals as proto
from cogward_proto.callers import Caller
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing, Page
from cogward_proto.terminals import (
    MAX_SCROLLBACK,
    NewTerminal,
    Terminal,
    TerminalCursor,
    TerminalExit,
    TerminalInput,
    TerminalOutput,
    TerminalScope,
)

_SHELL = ("bash", "--norc", "-i")
_PROMPT = {"PS1": r"\w \$ "}
_MOST_AT_ONCE = 131072
_HOLD = 2  # A read with nothing to give is answered after this long.
_LINGER = 5  # A terminal that has ended stays this long, for its readers to learn why.


async def _hidden(node: Node, place: Place) -> set[str]:
    return set((await asyncio.to_thread(survey, node, place)).masks)


class Session:
    def __init__(self, call: Call, scratch: bool, process: Process, covered: set[str] | None) -> None:
        assert call.caller.call
        self.covered = covered  # None for an admin, who may uncover any path.
        self.caller, self.place, self.process = call.caller, call.execution.place, process
        self.terminal = Terminal(call.caller.call, scratch, datetime.now(UTC))
        self.exit: TerminalExit | None = None
        self.used = time.monotonic()
        self._scrollback = bytearray()
        self._end = self._seen = 0
        self._moved = asyncio.Condition()

    async def pump(self) -> None:
        try:
            while chunk := await self.process.read():
                await self._keep(chunk[1])
            status = None if self.process.stopped_for else await self.process.wait()
        except RefusedError as error:
            status, self.process.stopped_for = None, error.message
        await self.process.close()
        async with self._moved:
            self.exit = TerminalExit(status, self.process.stopped_for)
            self._moved.notify_all()

    async def _keep(self, data: bytes) -> None:
        """A flood waits for its reader; with none, it is slowed rather than stopped."""
        async with self._moved:
            self._scrollback += data
            self._end += len(data)
            del self._scrollback[:-MAX_SCROLLBACK]
            self._moved.notify_all()
            if not await self._until(lambda: self._end - self._seen < MAX_SCROLLBACK // 2, 1):
                self._seen = self._end

    async def _until(self, condition: Callable[[], bool], seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._moved.wait_for(condition)
        return condition()

    async def read(self, offset: int) -> TerminalOutput:
        async with self._moved:
            self._seen = max(self._seen, offset)
            self._moved.notify_all()
            await self._until(lambda: self._end > offset or self.exit is not None, _HOLD)
            first = self._end - len(self._scrollback)
            skip = max(offset - first, 0)
            data = bytes(self._scrollback[skip : skip + _MOST_AT_ONCE])
        if data:
            self.used = time.monotonic()
        return TerminalOutput(data, first + skip + len(data), None if data else self.exit)

    async def stop(self, reason: str) -> None:
        self.process.stopped_for = self.process.stopped_for or reason
        await self.process.close()


class Terminals:
    def __init__(self, node: Node) -> None:
        self.sessions: dict[UUID, Session] = {}
        self._node = node
        self._opening = asyncio.Lock()

    def own(self, caller: Caller) -> list[Session]:
        """A terminal is its opener's alone, and a scratch one needs an admin's rights still."""
        return [
            session
            for session in self.sessions.values()
            if (session.caller.user, session.caller.workspace) == (caller.user, caller.here)
            and (caller.is_admin or not session.terminal.scratch)
        ]

    def find(self, caller: Caller, terminal: UUID) -> Session:
        if (session := self.sessions.get(terminal)) and session in self.own(caller):
            return session
        raise RefusedError("not_found", "there is no such terminal; open a new one")

    async def open(self, call: Call, new: NewTerminal) -> Session:
        async with self._opening:
            users = [session.caller.user for session in self.sessions.values() if not session.exit]
            if users.count(call.caller.user) >= proto.MAX_OWN_TERMINALS or len(users) >= proto.MAX_TERMINALS:
                raise RefusedError("busy", "too many terminals are open; close one first")
            job = Job(argv=_SHELL, env=_PROMPT, terminal=(new.rows, new.columns))
            place = call.execution.place
            covered = None if call.caller.is_admin else await _hidden(self._node, place)
            process = await self._node.part(Sandboxes).start(job, None if new.scratch else place)
            session = Session(call, new.scratch, process, covered)
            self.sessions[session.terminal.id] = session
        self._node.spawn(self._see_out(session))
        return session

    async def _see_out(self, session: Session) -> None:
        try:
            await session.pump()
            await asyncio.sleep(_LINGER)
        finally:
            del self.sessions[session.terminal.id]


@runs(proto.OPEN_TERMINAL)
async def open_terminal(call: Call, new: NewTerminal) -> str:
    if not call.node.settings.terminal:
        raise RefusedError("forbidden", "terminals are off; set `terminal: true` in config.yaml")
    if call.caller.agent or (new.scratch and not call.caller.is_admin):
        raise RefusedError("forbidden", "only people get terminals, and only admins a scratch one")
    await call.node.part(Sandboxes).need_isolation("terminals")
    return str((await call.node.part(Terminals).open(call, new)).terminal.id)


@handles(proto.LIST_TERMINALS)
async def list_terminals(node: Node, caller: Caller, _: Nothing) -> Page[Terminal]:
    own = node.part(Terminals).own(caller)
    return Page([session.terminal for session in own if session.process.alive])


@handles(proto.READ_TERMINAL)
async def read_terminal(node: Node, caller: Caller, cursor: TerminalCursor) -> TerminalOutput:
    return await node.part(Terminals).find(caller, cursor.terminal).read(cursor.offset)


@handles(proto.WRITE_TERMINAL)
async def write_terminal(node: Node, caller: Caller, typed: TerminalInput) -> Nothing:
    session = node.part(Terminals).find(caller, typed.terminal)
    session.used = time.monotonic()
    if typed.size:
        await session.process.resize(typed.size.rows, typed.size.columns)
    with suppress(TimeoutError):  # Like any terminal, it drops what a program will not take.
        async with asyncio.timeout(10):
            await session.process.write(typed.data)
    return Nothing()


@handles(proto.CLOSE_TERMINAL)
async def close_terminal(node: Node, caller: Caller, cursor: TerminalCursor) -> Nothing:
    await node.part(Terminals).find(caller, cursor.terminal).stop("it was closed")
    return Nothing()


async def _uncovered(node: Node, session: Session) -> str | None:
    if session.covered is None:
        return None
    try:
        new = await _hidden(node, session.place) - session.covered
    except RefusedError as error:
        return error.message
    return f"{min(new)!r} is hidden, and only a new terminal can cover it" if new else None


async def _reason_to_end(node: Node, session: Session) -> str | None:
    if time.monotonic() - session.used > node.settings.sandboxes.terminal_idle:
        return "it was idle for too long"
    if (uncovered := await _uncovered(node, session)) and session.place.root:
        return uncovered
    try:
        scope = TerminalScope(session.terminal.scratch, uncovered)
        place = await node.bus.ask_once(proto.CHECK_TERMINAL, session.caller, scope)
    except RefusedError as error:
        return error.message if error.code in ("forbidden", "not_found") else None
    return None if place == session.place else "the workspace's folder or hidden paths changed"


@every(1)
async def end_lapsed_terminals(node: Node) -> None:
    for session in list(node.part(Terminals).sessions.values()):
        if session.process.alive and (reason := await _reason_to_end(node, session)):
            await session.stop(reason)
