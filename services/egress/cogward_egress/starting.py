"""With `egress: true`, the service starts only if its checks can hold."""

import os

from cogward_egress.engines import Engine, configured
from cogward_node.handlers import on_start
from cogward_node.node import Node
from cogward_proto.errors import RefusedError
from cogward_settings.settings import Settings


def checked_engines(settings: Settings, environment: dict[str, str]) -> list[Engine]:
    if settings.sandbox == "subprocess":
        message = (
            "egress is on and the sandbox is waived, so any command could reach the web; turn one of them off"
        )
        raise RefusedError("invalid", message)
    proxies = [
        k for k, v in environment.items() if v and k.lower().endswith("_proxy") and k.lower() != "no_proxy"
    ]
    if proxies:
        why = "a proxy would hide the real address from the checks on it"
        raise RefusedError(
            "invalid", f"egress is on and {', '.join(sorted(proxies))} is set; unset it, as {why}"
        )
    return configured(settings)


def engines(node: Node) -> list[Engine]:
    return checked_engines(node.settings, dict(os.environ))


@on_start()
async def check_egress(node: Node) -> None:
    if node.settings.egress:
        node.part(engines)
