"""The workspace files that a call names for its gear."""

from cogward_executor.disk.access import Disk
from cogward_executor.disk.calls import on_thread
from cogward_node.calls import Call
from cogward_proto.errors import RefusedError
from cogward_proto.gears import MAX_GEAR_INPUT


class RelinkedError(Exception):
    """A path is a link, so policy must decide on these instead."""

    def __init__(self, paths: list[str]) -> None:
        super().__init__()
        self.paths = paths


async def read_inputs(call: Call, paths: list[str]) -> dict[str, bytes]:
    def read(disk: Disk) -> dict[str, bytes]:
        if (real := [disk.resolve(path) for path in paths]) != paths:
            raise RelinkedError(real)
        files, room = {}, MAX_GEAR_INPUT
        for path in dict.fromkeys(paths):
            files[path] = disk.read(path, MAX_GEAR_INPUT)
            if (room := room - len(files[path])) < 0:
                raise RefusedError(
                    "too_large", f"a gear's input files are limited to {MAX_GEAR_INPUT:,} bytes"
                )
        return files

    return await on_thread(call.node, call.execution.place, read) if paths else {}
