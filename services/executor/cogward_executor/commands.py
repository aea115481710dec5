"""`execute_command`: one program, in the sandbox, on the workspace's files."""

import os
from pathlib import Path

from cogward_boundaries.commands import parse
from cogward_boundaries.paths import visible
from cogward_executor.folders import root_of
from cogward_executor.output import Output
from cogward_executor.sandbox import Job, Sandboxes
from cogward_node.calls import Call, runs
from cogward_proto.calls import Result
from cogward_proto.commands import EXECUTE_COMMAND, ExecuteCommand


@runs(EXECUTE_COMMAND)
async def execute_command(call: Call, arguments: ExecuteCommand) -> Result:
    place, sandboxes = call.execution.place, call.node.part(Sandboxes)
    job = Job(argv=parse(arguments.command), cwd=visible(arguments.cwd, place))
    root = root_of(call.node, place)
    if (real := Path(os.path.realpath(root / job.cwd))) != root / job.cwd:
        target = visible(os.path.relpath(real, root), place)
        return Result("", relinked={"command": arguments.command, "cwd": target})
    output = Output(call)

    async def run() -> None:
        async with sandboxes.turns, await sandboxes.start(job, place) as process:
            process.close_stdin()
            while chunk := await process.read():
                await output.add(*chunk)
            output.status, output.problem = await process.wait(), process.stopped_for

    await output.within_limits(run)
    return output.result(stderr_always=True)
