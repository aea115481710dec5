"""The kinds of sandbox: preparing one, and clearing up after one whose executor has gone."""

import logging
import pkgutil
from contextlib import AsyncExitStack

from cogward_executor.sandbox.interface import Sandbox
from cogward_executor.sandbox.owners import Owner, new_owner
from cogward_node.node import Node
from cogward_proto.errors import RefusedError

log = logging.getLogger(__name__)

KINDS = {
    "bubblewrap": "bubblewrap:Bubblewrap",
    "docker": "docker:Docker",
    "kubernetes": "kubernetes.jobs:Kubernetes",
    "subprocess": "bare:Bare",
}


def _make(node: Node, owner: Owner) -> Sandbox:
    kind: type[Sandbox] = pkgutil.resolve_name(f"{__package__}.{KINDS[owner.kind]}")
    return kind(node.settings, owner)


async def prepared(node: Node, kind: str) -> Sandbox:
    async with AsyncExitStack() as undo:
        owner = new_owner(node.settings, kind)
        undo.callback(owner.release)
        sandbox = _make(node, owner)
        undo.push_async_exit(sandbox.exits)
        await sandbox.prepare()
        undo.pop_all()
    return sandbox


async def reap(node: Node, dead: Owner, sandbox: Sandbox | None = None) -> None:
    try:
        sandbox = sandbox or _make(node, dead)
        async with sandbox.exits:
            await sandbox.reap(dead)
    except RefusedError as error:
        log.warning("orphaned sandboxes are left until the next start: %s", error.message)
    else:
        dead.release()
