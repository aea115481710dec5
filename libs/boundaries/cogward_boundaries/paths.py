"""One spelling for each path in a workspace. No message here quotes the path: policy logs them for good."""

import posixpath
import re

from cogward_boundaries.hidden import is_hidden
from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError
from cogward_proto.files import MAX_PATH

MOUNT = "/workspace"  # Where a sandbox shows the workspace.
_NOT_PLAIN = re.compile(r"[\x00\ud800-\udfff]|://|^\s*file:/", re.IGNORECASE)


def normalize(path: str, place: Place) -> str:
    """The path from the workspace's root, which is ".". Links are the executor's concern."""
    if len(path) > MAX_PATH:
        raise RefusedError("forbidden", f"a path has at most {MAX_PATH} characters")
    if _NOT_PLAIN.search(path):
        raise RefusedError("forbidden", "a path must be a plain file path, not a URL, and hold no NUL")
    path = posixpath.normpath(path)
    if path.startswith("/"):
        path = _from_root("/" + path.lstrip("/"), place)
    # Programs that are handed "~/x" take it for a home folder.
    if path.partition("/")[0] in ("..", "~") or _NOT_PLAIN.search(path):
        raise RefusedError("forbidden", "the path leads out of the workspace; give one relative to its root")
    return path


def _from_root(path: str, place: Place) -> str:
    for root in filter(None, (place.root, MOUNT)):
        if f"{path}/".startswith(prefix := root.rstrip("/") + "/"):
            return path[len(prefix) :] or "."
    return ".."


def visible(path: str, place: Place) -> str:
    """`normalize`, for a path that must not be hidden either."""
    path = normalize(path, place)
    if is_hidden(path, place.hidden):
        raise RefusedError("forbidden", "the path is hidden in this workspace")
    return path
