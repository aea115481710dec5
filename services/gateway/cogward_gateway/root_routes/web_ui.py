"""The web UI's files. Any path that is neither a file nor the API's is a view's link, and gets the page."""

import asyncio
import gzip
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePosixPath

from litestar import Response, route

from cogward_gateway.permissions import public
from cogward_gateway.requests import ApiRequest
from cogward_proto.errors import RefusedError

_PAGE = "/index.html"
_NOT_VIEWS = ("api", "v1", "assets", "mcp", "metrics", ".well-known")
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}


@cache
def _built() -> dict[str, Traversable]:
    """Requests are looked up here, so none of them names a path on the disk."""
    static = files("cogward_web") / "static"
    assets = {f"/assets/{file.name}": file for file in (static / "assets").iterdir()}
    return assets | {_PAGE: static / "index.html"}


@cache
def _body(path: str, compressed: bool) -> bytes:
    body = _built()[path].read_bytes()
    return gzip.compress(body, mtime=0) if compressed else body


@route(
    ["/", "/{path:path}"],
    http_method=["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"],
    guards=[public],
    include_in_schema=False,
)
async def get_web_file(request: ApiRequest) -> Response[bytes]:
    path = request.scope["path"]
    if path.strip("/").partition("/")[0] not in _NOT_VIEWS:
        path = _PAGE
    if request.method not in ("GET", "HEAD") or path not in _built():
        raise RefusedError("not_found", "there is no such route; /api/v1/openapi.json lists them")
    compressed = "gzip" in request.headers.get("accept-encoding", "")
    # An asset's name holds a hash of its content.
    headers = {
        "cache-control": "no-cache" if path == _PAGE else "public, max-age=31536000, immutable",
        "vary": "accept-encoding",
    } | ({"content-encoding": "gzip"} if compressed else {})
    body = await asyncio.to_thread(_body, path, compressed)
    return Response(body, media_type=_TYPES[PurePosixPath(path).suffix], headers=headers)
