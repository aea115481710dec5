"""How a document's path is spelt, and who may reach it."""

import re
import unicodedata

from cogward_proto.callers import Caller
from cogward_proto.context import LIBRARY, MAX_DOCUMENT_PATH
from cogward_proto.errors import RefusedError
from cogward_views.context import home_of, in_library

_NAME = re.compile(r"[a-z0-9_-]{1,100}")
_PART = re.compile(r"(?![._ -])[^/\\:]+(?<! )")


def instruction_path(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise RefusedError("invalid", "an instruction's name is up to 100 of a-z, 0-9, _ and -")
    return f"{LIBRARY}/{name}"


def place(path: str) -> str:
    """A document's or folder's path in its one spelling."""
    path = unicodedata.normalize("NFC", path).strip("/")
    if in_library(path) and path != LIBRARY:
        return instruction_path(path.removeprefix(f"{LIBRARY}/"))
    if not path.isprintable() or not all(_PART.fullmatch(part) for part in path.split("/")):
        rule = "no part of it starts with . _ - or a space, or holds \\ or :"
        raise RefusedError("invalid", f"a document's path is like team/style.md: {rule}")
    if len(path.encode()) > MAX_DOCUMENT_PATH or any(len(part.encode()) > 200 for part in path.split("/")):
        raise RefusedError("invalid", f"a path has at most {MAX_DOCUMENT_PATH} bytes, and 200 in each part")
    if path.partition("/")[0] == "workspaces" and home_of(path) is None:
        raise RefusedError("invalid", "that is not in a workspace's folder; see `cogward context branches`")
    return path


def reachable(caller: Caller, path: str) -> str:
    """The path's one spelling, if it is in the caller's workspace or the library, or the caller is an admin."""
    path = place(path)
    if not (caller.is_admin or in_library(path) or (caller.workspace and home_of(path) == caller.workspace)):
        raise RefusedError("forbidden", "only an admin reaches documents outside a workspace and the library")
    return path


def reachable_folder(caller: Caller, path: str) -> str:
    """Like `reachable`; an admin may also name everything, or all workspaces."""
    if path.strip("/") not in ("", "workspaces"):
        return reachable(caller, path)
    if not caller.is_admin:
        raise RefusedError("forbidden", "only an admin browses everything; name a workspace's folder")
    return path.strip("/")
