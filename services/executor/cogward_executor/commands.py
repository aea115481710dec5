"""`execute_command`: one program, in the sandbox, on the workspace's files."""

from cogward_boundaries.commands import parse
from cogward_executor.disk.calls import on_thread
from cogward_executor.output import Output
from cogward_executor.sandbox import Job, Sandboxes
from cogward_executor.undo.recording import recording
from cogward_node.calls import Call, runs
from cogward_proto.calls import Result
from cogward_proto.commands import EXECUTE_COMMAND, ExecuteCommand


@runs(EXECUTE_COMMAND)
async def execute_command(call: Call, arguments: ExecuteCommand) -> Result:
    place, sandboxes = call.execution.place, call.node.part(Sandboxes)
    job = Job(argv=parse(arguments.command), cwd=arguments.cwd)
    if (
        job.cwd != "."
        and (real := await on_thread(call.node, place, lambda disk: disk.resolve(job.cwd))) != job.cwd
    ):
        return Result("", relinked=call.execution.arguments | {"cwd": real})
    output = Output(call)

    async def run() -> None:
        async with sandboxes.turns, await output.uncounted(sandboxes.start(job, place)) as process:
            process.close_stdin()
            while chunk := await process.read():
                await output.add(*chunk)
            output.status, output.problem = await process.wait(), process.stopped_for

    async with recording(call):
        await output.within_limits(run, call.execution.timeout)
    return output.result(stderr_always=True)
