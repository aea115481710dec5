"""The built-in file tools."""

from cogward_proto.messages import Command
from cogward_proto.tools import READING, Effect, Tool


class ReadFile(Command, frozen=True):
    path: str


class WriteFile(Command, frozen=True):
    path: str
    content: str


READ_FILE = Tool(
    name="read_file",
    description="Read a text file in the workspace.",
    owner="executor",
    effects=READING,
    arguments=ReadFile,
    paths=("path",),
)
WRITE_FILE = Tool(
    name="write_file",
    description="Create or replace a file in the workspace.",
    owner="executor",
    effects=frozenset({Effect.WRITES_FILES}),
    arguments=WriteFile,
    paths=("path",),
    previews=True,
)
