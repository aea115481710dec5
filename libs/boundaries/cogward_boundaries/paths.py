"""One spelling for each path in a workspace."""

import posixpath

from cogward_proto.calls import Place
from cogward_proto.errors import RefusedError

MOUNT = "/workspace"


def normalize(path: str, place: Place) -> str:
    """The path from the workspace's root, which is ".". Links are the executor's concern."""
    if "\x00" in path or "://" in path:
        raise RefusedError("forbidden", "a path must be a plain file path")
    path = posixpath.normpath(path)
    if path.startswith("/"):
        roots = [root for root in (place.root, MOUNT) if root and f"{path}/".startswith(f"{root}/")]
        path = posixpath.relpath(path, roots[0]) if roots else ".."
    if path == ".." or path.startswith("../"):
        raise RefusedError("forbidden", "the path leads out of the workspace")
    return path
