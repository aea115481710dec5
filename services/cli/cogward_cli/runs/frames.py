"""A run's WebSocket, which picks up from its cursor whenever the connection is lost."""

import time
from collections.abc import Iterator

import msgspec
from websockets.exceptions import WebSocketException

from cogward_cli.client import Client, path
from cogward_cli.sockets import open_socket
from cogward_proto.errors import RefusedError
from cogward_proto.timeline import EndFrame, Entry, EntryFrame, Frame, TextFrame

_decode = msgspec.json.Decoder(Frame).decode
_QUIET = 0.5
_GIVE_UP_AFTER = 60


def _one_connection(client: Client, run: str, after: int) -> Iterator[Frame | None]:
    with open_socket(client, f"{path('runs', run, 'stream')}?after={after}") as socket:
        while True:
            try:
                yield _decode(socket.recv(_QUIET))
            except TimeoutError:
                yield None


def _check_still_ours(client: Client, run: str) -> None:
    """A socket cannot say why it was refused as well as a request can."""
    try:
        client.get(path("runs", run))
    except RefusedError as error:
        if error.code in ("unauthenticated", "forbidden", "not_found", "invalid"):
            raise


def frames(client: Client, run: str, after: int = 0) -> Iterator[Entry | TextFrame | None]:
    """Each entry once and in order, text as it is produced, and None when all is quiet, until the run ends."""
    lost_at = None
    while True:
        try:
            for frame in _one_connection(client, run, after):
                lost_at = None
                if isinstance(frame, EndFrame):
                    return
                if isinstance(frame, EntryFrame):
                    after = frame.entry.id
                    yield frame.entry
                elif frame is None or isinstance(frame, TextFrame):
                    yield frame
        except (OSError, WebSocketException) as error:
            _check_still_ours(client, run)
            lost_at = lost_at or time.monotonic()
            if time.monotonic() - lost_at > _GIVE_UP_AFTER:
                advice = f"the run is kept; pick it up with `cogward runs watch {run}`"
                raise RefusedError("unavailable", f"lost {client.url} ({error}); {advice}") from None
            time.sleep(0.25)
            yield None
