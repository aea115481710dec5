"""The built-in command tool."""

from cogward_proto.limits import KIB, MIB, limit
from cogward_proto.messages import Command
from cogward_proto.tools import Effect, Tool

MAX_COMMAND = limit("A command line", 120 * KIB, "bytes", "the call is denied")
MAX_STDERR = limit("What is kept of a command's or gear's stderr", 64 * KIB, "bytes", "cut, with a note")
MAX_FLOOD = limit("All output of a command or gear", 64 * MIB, "bytes", "it is stopped")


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
