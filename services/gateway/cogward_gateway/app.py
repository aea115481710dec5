"""The Litestar application, made of every route in routes/ and root_routes/."""

from collections.abc import Iterator

from litestar import Litestar, Router
from litestar.datastructures import State
from litestar.handlers import BaseRouteHandler
from litestar.openapi import OpenAPIConfig

from cogward_gateway.permissions import Permission
from cogward_gateway.problems import respond
from cogward_gateway.requests import ApiRequest, ApiSocket
from cogward_node.node import Node
from cogward_proto.catalog import modules_of
from cogward_proto.limits import MAX_BODY


def permission_of(handler: BaseRouteHandler) -> Permission:
    declared = [guard for guard in handler.guards or () if isinstance(guard, Permission)]
    if len(declared) != 1:
        raise TypeError(f"the route {handler} must declare one permission as its guard")
    return declared[0]


def _handlers(package: str) -> Iterator[BaseRouteHandler]:
    for module in modules_of(f"cogward_gateway.{package}"):
        for handler in vars(module).values():
            if isinstance(handler, BaseRouteHandler):
                handler.opt |= {
                    "permission": permission_of(handler).name,
                    "noun": module.__name__.rpartition(".")[2],
                }
                yield handler


def make_app(node: Node | None, openapi: OpenAPIConfig | None = None) -> Litestar:
    """With no node it can only describe itself."""
    return Litestar(
        [Router("/api/v1", route_handlers=list(_handlers("routes"))), *_handlers("root_routes")],
        state=State({"node": node}, deep_copy=False),
        request_class=ApiRequest,
        websocket_class=ApiSocket,
        request_max_body_size=MAX_BODY,
        exception_handlers={Exception: respond},
        logging_config=None,
        openapi_config=openapi,
    )
