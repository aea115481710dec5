"""Keeps the install's policy equal to the file at `policy.path`, for as long as that file is sound."""

import logging
from pathlib import Path

from cogward_boundaries.redaction import redact
from cogward_log.records import INSTALL
from cogward_log.transactions import change, transaction
from cogward_node.handlers import every, on_start
from cogward_node.node import Node
from cogward_policy.in_force import compiled
from cogward_proto.callers import SYSTEM
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Text
from cogward_proto.policies import PolicyFileRefused
from cogward_settings.documents import read_text
from cogward_views import policies
from cogward_views.edits.policies import save

log = logging.getLogger(__name__)
Stamp = tuple[int, ...]


def _stamp(path: str) -> Stamp:
    try:
        status = Path(path).stat()
    except OSError:
        return ()
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class WatchedFile:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._seen: Stamp | None = None
        self._loaded: Stamp | None = None
        self.problem: str | None = None

    async def poll(self, path: str) -> None:
        """A file is read once it has stood still between two polls: half of a rule is wider than the whole."""
        before, self._seen = self._seen, _stamp(path)
        if before == self._seen != self._loaded:
            await self.load(path)

    async def load(self, path: str) -> None:
        db, stamp = self._node.db, _stamp(path)
        old = await policies.saved(db, None)
        try:
            text = read_text(Path(path))
            await compiled(text, path)
        except RefusedError as error:
            if old.path != path:
                raise  # No sound version of this file is known, and any other policy could be wider.
            await self._report(path, f"{redact(error.message)}; version {old.version} stays in force")
        else:
            if self._loaded is not None and _stamp(path) != stamp:
                return
            if (old.text, old.path) != (text, path):
                async with change(db, SYSTEM) as tx:
                    await save(tx, text, path=path)
                log.info("the policy in %s is in force", path)
            self.problem = None
        self._loaded = stamp

    async def _report(self, path: str, problem: str) -> None:
        if problem != self.problem:
            log.error("the policy file is broken: %s", problem)
            async with transaction(self._node.db, SYSTEM) as tx:
                await tx.append(PolicyFileRefused(path=path, content=Text(problem)))
            self.problem = problem


async def _leave_file(node: Node) -> None:
    """With `policy.path` gone from the config, the policy from before the file is back."""
    if (await policies.saved(node.db, None)).source == "file":
        async with change(node.db, SYSTEM) as tx:
            query = (
                "select coalesce(max(version), 0) from policy.versions where scope = $1 and source <> 'file'"
            )
            earlier = await policies.saved(tx.db, None, await tx.db.fetchval(query, INSTALL))
            await save(tx, earlier.text)
        log.warning("policy.path is no longer set, so the policy from before that file is in force again")


@on_start()
async def load_policy_file(node: Node) -> None:
    path = node.settings.policy.path
    await (node.part(WatchedFile).load(path) if path else _leave_file(node))


@every(0.25)
async def watch_policy_file(node: Node) -> None:
    if path := node.settings.policy.path:
        await node.part(WatchedFile).poll(path)
