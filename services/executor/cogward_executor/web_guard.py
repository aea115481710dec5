"""An approved search is an agent's only way to the web just so long as its code runs in a sandbox."""

from cogward_executor.sandbox import Sandboxes
from cogward_node.handlers import on_start
from cogward_node.node import Node
from cogward_proto.errors import RefusedError


@on_start()
async def need_sandbox_for_egress(node: Node) -> None:
    if node.settings.egress:
        try:
            await node.part(Sandboxes).need_isolation("web searches")
        except RefusedError as error:
            raise RefusedError(
                "invalid", f"egress is on, but {error.message}; mend that, or turn it off"
            ) from None
