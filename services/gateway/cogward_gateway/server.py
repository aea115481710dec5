"""Serves the application on uvicorn, inside the host's event loop."""

import uvicorn

from cogward_gateway.app import make_app
from cogward_gateway.heads import BoundedHeads
from cogward_gateway.origins import SameOrigin
from cogward_gateway.stalls import BoundedStalls
from cogward_node.handlers import on_start
from cogward_node.node import Node
from cogward_proto.limits import MAX_FRAME


@on_start(order=100)
async def serve_http(node: Node) -> None:
    listener = node.settings.listener()
    config = uvicorn.Config(
        SameOrigin(make_app(node), node.settings),
        interface="asgi3",
        lifespan="off",
        http=BoundedHeads,
        ws=BoundedStalls,
        ws_max_size=MAX_FRAME,
        ws_per_message_deflate=False,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )
    config.load()
    server = uvicorn.Server(config)  # Its own `serve` would take over the process's signals.
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    node.spawn(server.main_loop())
    node.exits.push_async_callback(server.shutdown, [listener])
