"""The OpenAPI document. It is built on first use, to keep the start quick."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import OpenAPIConfig
from litestar.routes import HTTPRoute

from cogward_gateway.app import make_app
from cogward_gateway.problems import MEDIA_TYPE, Problem
from cogward_proto.tools import Json


def _operation_id(handler: HTTPRouteHandler, *_: Any) -> str:
    return handler.handler_name


@cache
def describe() -> Json:
    config = OpenAPIConfig(
        "Cogward", version("cogward"), operation_id_creator=_operation_id, use_handler_docstrings=True
    )
    app = make_app(None, config)
    routes = [route for route in app.routes if isinstance(route, HTTPRoute)]
    handlers = {handler.handler_name: handler for route in routes for handler in route.route_handlers}
    document = app.openapi_schema.to_schema()
    error = {
        "description": "A refusal",
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for path in document["paths"].values():
        for operation in path.values():
            facts = handlers[operation["operationId"]].opt
            operation["responses"].pop("400", None)
            operation["responses"]["default"] = error
            operation |= {"tags": [facts["noun"]], "x-permission": facts["permission"]}
            operation["security"] = [] if facts["permission"] == "public" else [{"token": []}]
    for schema in document["components"]["schemas"].values():
        schema.pop("default", None)  # Litestar leaves here the default of whichever use it met first.
    document["components"]["schemas"]["Problem"] = msgspec.json.schema_components([Problem])[1]["Problem"]
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document
