"""The sessions of one executor: one for each server and workspace, opened on demand."""

import asyncio
import importlib
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from uuid import UUID

from cachetools import TTLCache

from cogward_boundaries.redaction import keep_secret
from cogward_executor.folders import Roots
from cogward_executor.sandbox.identity import Identity, identity
from cogward_executor.sandbox.masks import survey
from cogward_node.handlers import every, on_start
from cogward_node.node import Node
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError

if TYPE_CHECKING:
    from cogward_executor.mcp_servers.session import Session

_Key = tuple[str, UUID | None]
_View = dict[str, Identity]  # The workspace's root, and each hidden path in it.
_LONGEST_PAUSE = 60
_WORTH_WAITING = 2


@dataclass(eq=False)
class _Entry:
    session: "Session"
    place: Place | None
    view: _View  # What its sandbox was set up to show and to hide.
    users: int = 0
    used: float = field(default_factory=time.monotonic)


class Sessions:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._entries: dict[_Key, _Entry] = {}
        self._failures: TTLCache[_Key, tuple[int, float]] = TTLCache(4096, 10 * _LONGEST_PAUSE)

    def _view(self, name: str, place: Place | None) -> _View:
        """Masks are laid at the start, so a hidden file that has appeared since calls for a new sandbox."""
        if place is None or not self._node.settings.mcp.named[name].command:
            return {}
        folder = survey(self._node, place)
        return {str(folder.root): identity(folder.root.resolve())} | folder.identities

    async def _is_exposed(self, name: str, entry: _Entry) -> bool:
        """Whether the server can now open something hidden."""
        if not entry.view or self._node.settings.sandbox == "subprocess":
            return False
        with suppress(RefusedError, OSError):
            return not (await asyncio.to_thread(self._view, name, entry.place)).items() <= entry.view.items()
        return True

    async def _withhold_if_exposed(self, key: _Key, entry: _Entry) -> None:
        if await self._is_exposed(key[0], entry):
            self._retire(key, entry)
            raise RefusedError(
                "conflict",
                f"a hidden file appeared while the MCP server {key[0]} was at work, so its answer is withheld; "
                "the call may have taken effect",
            ) from None

    async def _back_off(self, key: _Key) -> None:
        count, at = self._failures.get(key, (0, 0))
        left = at + min(2 ** (count - 2), _LONGEST_PAUSE) - time.monotonic() if count > 1 else 0
        if left > _WORTH_WAITING:
            raise RefusedError("busy", f"the MCP server {key[0]} keeps failing; it restarts in {left:.0f} s")
        await asyncio.sleep(max(left, 0))

    async def _entry(self, key: _Key, place: Place | None) -> _Entry:
        sdk = await asyncio.to_thread(importlib.import_module, f"{__package__}.session")
        view = await asyncio.to_thread(self._view, key[0], place)
        if (entry := self._entries.get(key)) and entry.session.alive and entry.view == view:
            return entry
        if entry:
            self._retire(key, entry)
        self._make_room()
        entry = self._entries[key] = _Entry(sdk.Session(self._node, key[0], place), place, view)
        return entry

    def _make_room(self) -> None:
        if len(self._entries) >= self._node.settings.mcp.connections:
            idle = [(key, entry) for key, entry in self._entries.items() if not entry.users]
            if not idle:
                raise RefusedError(
                    "busy", "too many MCP servers are at work; try again, or raise mcp.connections"
                )
            self._retire(*min(idle, key=lambda pair: pair[1].used))

    def _retire(self, key: _Key, entry: _Entry) -> None:
        """It takes no more calls, and ends once those under way have."""
        if self._entries.get(key) is entry:
            del self._entries[key]
        if not entry.users:
            entry.session.close()

    @asynccontextmanager
    async def use(self, name: str, place: Place | None, *, at_once: bool = False) -> AsyncIterator["Session"]:
        if name not in self._node.settings.mcp.enabled:
            raise RefusedError("not_found", f"the MCP server {name} is not enabled in the executor's config")
        key = (name, place.workspace if place else None)
        if not at_once:
            await self._back_off(key)
        entry = await self._entry(key, place)
        entry.users += 1
        sound = True
        try:
            try:
                yield entry.session
            except RefusedError:  # It may quote the server.
                await self._withhold_if_exposed(key, entry)
                raise
            await self._withhold_if_exposed(key, entry)
        except (TimeoutError, asyncio.CancelledError):
            # It may be at work still, and only its end stops that.
            sound = False
            raise
        finally:
            entry.users, entry.used = entry.users - 1, time.monotonic()
            if entry.session.alive:
                self._failures.pop(key, None)
            else:
                self._failures[key] = (min(self._failures.get(key, (0, 0))[0] + 1, 20), entry.used)
            if not (sound and entry.session.alive and self._entries.get(key) is entry):
                self._retire(key, entry)

    async def close_idle(self) -> None:
        long_ago, deleted = time.monotonic() - self._node.settings.mcp.idle, self._node.part(Roots).deleted
        for key, entry in list(self._entries.items()):
            unused = not entry.users and entry.used < long_ago
            if key[1] in deleted or unused or await self._is_exposed(key[0], entry):
                self._retire(key, entry)


@on_start()
async def keep_secrets(node: Node) -> None:
    for server in node.settings.mcp.servers.values():
        for secret in server.secrets():
            keep_secret(secret)


@every(1)
async def close_idle(node: Node) -> None:
    await node.part(Sessions).close_idle()
