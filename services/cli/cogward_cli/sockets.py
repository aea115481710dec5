"""A WebSocket to the API, whose refusals read as a request's do."""

from collections.abc import Iterator
from contextlib import contextmanager

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from cogward_cli.client import Client
from cogward_proto.errors import Code, RefusedError

_CODES: dict[int, Code] = {4400: "invalid", 4401: "unauthenticated", 4403: "forbidden", 4404: "not_found"}


def open_socket(client: Client, where: str) -> ClientConnection:
    url = f"ws{client.url.removeprefix('http')}/api/v1{where}"
    proxy = url.startswith("wss:") or None
    return connect(url, additional_headers=client.headers, proxy=proxy, max_size=None, close_timeout=1)


@contextmanager
def socket_to(client: Client, where: str) -> Iterator[ClientConnection]:
    try:
        with open_socket(client, where) as socket:
            yield socket
    except ConnectionClosed as closed:
        code, reason = (closed.rcvd.code, closed.rcvd.reason) if closed.rcvd else (0, "")
        raise RefusedError(_CODES.get(code, "unavailable"), reason or f"lost {client.url}") from None
    except (OSError, WebSocketException) as error:
        raise RefusedError("unavailable", f"cannot stay connected to {client.url}: {error}") from None
