"""Finds a thread as a person names it."""

from collections.abc import Iterator

from cogward_cli.client import Client, path
from cogward_proto.errors import RefusedError
from cogward_proto.tools import Json


def find_thread(client: Client, workspace: str, thread: str) -> Json:
    threads: Iterator[Json] = client.items(path("workspaces", workspace, "threads"))
    if found := next((each for each in threads if thread in (each["id"], each["name"])), None):
        return found
    raise RefusedError("not_found", f"{workspace} has no thread {thread!r}; see `cogward threads list`")
