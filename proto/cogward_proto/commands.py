"""The built-in command tool."""

from cogward_proto.limits import KIB, limit
from cogward_proto.messages import Command
from cogward_proto.tools import Effect, Tool

MAX_COMMAND = limit("A command line", 120 * KIB, "bytes", "the call is denied")


class ExecuteCommand(Command, frozen=True):
    command: str
    cwd: str = "."


EXECUTE_COMMAND = Tool(
    name="execute_command",
    description="Run one program in the workspace. No shell (pipes, >, &&, *, $VAR) and no network.",
    owner="executor",
    effects=frozenset({Effect.RUNS_COMMANDS, Effect.WRITES_FILES}),
    arguments=ExecuteCommand,
    paths=("cwd",),
    command="command",
)
