"""The built-in file tools."""

from pathlib import Path

from cogward_node.calls import Call, previews, runs
from cogward_proto.calls import Preview
from cogward_proto.errors import RefusedError
from cogward_proto.files import READ_FILE, WRITE_FILE, ReadFile, WriteFile


def _path(call: Call, path: str) -> Path:
    place = call.execution.place
    root = (
        Path(place.root)
        if place.root
        else call.node.settings.data_folder / "workspaces" / str(place.workspace)
    )
    if not (root / path).resolve().is_relative_to(root):
        raise RefusedError("forbidden", "the path leads out of the workspace")
    return root / path


@runs(READ_FILE)
async def read_file(call: Call, arguments: ReadFile) -> str:
    try:
        return _path(call, arguments.path).read_text("utf-8", "replace")
    except OSError as error:
        raise RefusedError("not_found", f"{arguments.path}: {error.strerror}") from None


@previews(WRITE_FILE)
async def preview_write(_: Call, arguments: WriteFile) -> Preview:
    return Preview("".join(f"+{line}" for line in arguments.content.splitlines(keepends=True)))


@runs(WRITE_FILE)
async def write_file(call: Call, arguments: WriteFile) -> str:
    path = _path(call, arguments.path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(arguments.content, "utf-8")
    return f"Wrote {arguments.path}"
