"""A gear's files, read from the user's disk."""

import base64
from pathlib import Path

from cogward_boundaries.hidden import is_hidden
from cogward_proto.errors import RefusedError
from cogward_proto.gears import MAX_GEAR, MAX_GEAR_FILES
from cogward_proto.tools import Json
from cogward_proto.workspaces import DEFAULT_HIDDEN

_RUNTIMES = {".py": "python", ".js": "node", ".mjs": "node", ".cjs": "node", ".sh": "bash"}
_LEFT_OUT = (*DEFAULT_HIDDEN, ".git", "__pycache__", ".venv", ".DS_Store")  # Everyone can read the catalog.


def _found(source: Path) -> dict[str, Path]:
    if not source.is_dir():
        return {source.name: source}
    named = {file.relative_to(source).as_posix(): file for file in source.rglob("*") if file.is_file()}
    return {name: file for name, file in named.items() if not is_hidden(name, _LEFT_OUT)}


def source_of(source: Path, entry: str | None, runtime: str | None) -> Json:
    """The `files`, `entry` and `runtime` of a gear that is one file or a folder."""
    files = _found(source)
    if len(files) > MAX_GEAR_FILES or sum(file.stat().st_size for file in files.values()) > MAX_GEAR:
        raise RefusedError("too_large", f"a gear is limited to {MAX_GEAR_FILES} files and {MAX_GEAR:,} bytes")
    mains = [name for name in files if len(files) == 1 or ("/" not in name and Path(name).stem == "main")]
    if not entry and len(mains) != 1:
        raise RefusedError("invalid", "say which file to run with --entry")
    entry = entry or mains[0]
    return {
        "entry": entry,
        "runtime": runtime or _RUNTIMES.get(Path(entry).suffix, "binary"),
        "files": [
            {"path": name, "content": base64.b64encode(file.read_bytes()).decode(), "encoding": "base64"}
            for name, file in files.items()
        ],
    }
