"""Says which sandbox is in force, or why none is."""

from cogward_executor.sandbox.sandboxes import WAIVED, Sandboxes
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing
from cogward_proto.sandboxes import SANDBOX_STATUS, Ceilings, SandboxStatus


@handles(SANDBOX_STATUS)
async def sandbox_status(node: Node, _: Caller, __: Nothing) -> SandboxStatus:
    sandboxes, configured = node.part(Sandboxes), node.settings.sandbox
    try:
        sandbox = await sandboxes.chosen()
    except RefusedError as error:
        return SandboxStatus(
            configured=configured, kind=None, waived=False, summary=error.message, enforced_by=None,
            gears=Ceilings(), commands=Ceilings(), problems=sandboxes.problems, terminal=False,
        )  # fmt: skip
    isolated = f"{sandbox.kind}, with ceilings kept by {sandbox.enforced_by}"
    isolated += f"; {sandbox.caveat}" if sandbox.caveat else ""
    return SandboxStatus(
        configured=configured, kind=sandbox.kind, waived=not sandbox.isolates,
        summary=isolated if sandbox.isolates else WAIVED, enforced_by=sandbox.enforced_by,
        gears=sandbox.in_force(True), commands=sandbox.in_force(False), problems=sandboxes.problems,
        terminal=node.settings.terminal and sandbox.isolates,
    )  # fmt: skip
