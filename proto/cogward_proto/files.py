"""Workspace files: the built-in tools, and what people do with files."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.calls import Place
from cogward_proto.limits import MIB, limit
from cogward_proto.messages import MAX_LABEL, MAX_REMARK, Command, Message, Page
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import READING, Effect, Tool

MAX_LINKS = limit("Links that one path leads through", 40, "links", "the call fails")
MAX_MATCH_WIDTH = limit("A line that `search_files` shows", 300, "bytes", "cut around the match")
MAX_REPLACED = limit("Places that one `edit_file` changes", 100_000, "places", "the call fails")
MAX_DIFF_LINES = limit("A file that a diff compares line by line", 500_000, "lines", "shown as replaced")
MAX_PATH = limit("A path", 4096, "characters", "the call is denied")
MAX_TEXT_FILE = limit("A file that is edited, compared or searched", 16 * MIB, "bytes", "refused or skipped")
MAX_EDITOR_FILE = limit("A file opened as text by a person", 4 * MIB, "bytes", "download it instead")
MAX_UPLOAD = limit("An uploaded file", 64 * MIB, "bytes", "413")
MAX_LISTED = limit("Entries that `list_directory` shows", 2000, "entries", "cut, with a note that says so")
MAX_MATCHES = limit("Matches that `search_files` shows", 200, "matches", "cut, with a note that says so")
MAX_FOLDER_DEPTH = limit("Depth to which folders are searched", 64, "levels", "deeper ones are skipped")

ABSENT = "absent"  # The version of a file that does not exist.
FileKind = Literal["file", "folder", "link", "special"]
_Count = Annotated[int, Meta(ge=0)]
_WRITING = frozenset({Effect.WRITES_FILES})


class ReadFile(Command, frozen=True):
    path: str
    offset: _Count = 1
    limit: _Count = 0


class WriteFile(Command, frozen=True):
    path: str
    content: str
    encoding: Literal["text", "base64"] = "text"


class EditFile(Command, frozen=True):
    path: str
    old_text: Annotated[str, Meta(min_length=1)]
    new_text: str
    replace_all: bool = False


class ListDirectory(Command, frozen=True):
    path: str = "."


class SearchFiles(Command, frozen=True):
    pattern: Annotated[str, Meta(max_length=MAX_REMARK)] = ""
    path: str = "."
    glob: Annotated[str, Meta(max_length=MAX_LABEL)] = ""


READ_FILE = Tool(
    name="read_file",
    description="Read a text file, or `limit` lines of it from line `offset`.",
    owner="executor",
    effects=READING,
    arguments=ReadFile,
    paths=("path",),
)
WRITE_FILE = Tool(
    name="write_file",
    description="Create or replace a file.",
    owner="executor",
    effects=_WRITING,
    arguments=WriteFile,
    paths=("path",),
    previews=True,
)
EDIT_FILE = Tool(
    name="edit_file",
    description="Replace exact text in a file. `old_text` must occur once, unless `replace_all`.",
    owner="executor",
    effects=_WRITING,
    arguments=EditFile,
    paths=("path",),
    previews=True,
)
LIST_DIRECTORY = Tool(
    name="list_directory",
    description="List a folder.",
    owner="executor",
    effects=READING,
    arguments=ListDirectory,
    paths=("path",),
)
SEARCH_FILES = Tool(
    name="search_files",
    description="Find lines that match the regex `pattern`, or files whose names match `glob`, or both.",
    owner="executor",
    effects=READING,
    arguments=SearchFiles,
    paths=("path",),
    recursive=True,
)


class FileEntry(Message, frozen=True, kw_only=True):
    name: str
    path: str
    kind: FileKind  # A link to something that may be opened has the kind of its target.
    link: bool
    size: int
    modified_at: datetime


class FileText(Message, frozen=True, kw_only=True):
    path: str
    size: int
    text: str | None  # Null for a file that is not UTF-8 text, or is too large to edit.
    version: str | None  # Give it back when saving.


class FileSave(Command, frozen=True):
    text: str
    version: Annotated[str, Meta(max_length=64)] | None = None  # As it was read; null for a new file.


class FileSaved(Message, frozen=True, kw_only=True):
    path: str
    size: int
    version: str
    run_id: UUID


class FileChanged(Message, frozen=True):
    run_id: UUID  # The record of the change, by which it can be undone.


class FileQuery(Command, frozen=True):
    place: Place
    path: str
    cursor: str | None = None
    limit: int = 0
    offset: int = 0


class FilePart(Message, frozen=True):
    data: bytes
    size: int
    stamp: str  # Differs once the file has changed.


LIST_FILES = Endpoint("executor.v1.files.list", FileQuery, Page[FileEntry], address="shard", repeatable=True)
READ_TEXT = Endpoint("executor.v1.files.text", FileQuery, FileText, address="shard", repeatable=True)
READ_PART = Endpoint("executor.v1.files.part", FileQuery, FilePart, address="shard", repeatable=True)


class PutFile(Command, frozen=True):
    """The bytes come as the call's attachment, and only their digest is recorded."""

    path: str
    sha256: str
    replaces: str | None  # The version that may be replaced; null for any.


class RenameFile(Command, frozen=True):
    path: str
    to: str


class DeleteFile(Command, frozen=True):
    path: str
    recursive: bool = False


class MakeFolder(Command, frozen=True):
    path: str


PUT_FILE = Tool(
    name="file_put",
    description="Save or upload a file.",
    owner="executor",
    effects=_WRITING,
    arguments=PutFile,
    audience="people",
    paths=("path",),
)
RENAME_FILE = Tool(
    name="file_rename",
    description="Rename or move a file or folder.",
    owner="executor",
    effects=_WRITING,
    arguments=RenameFile,
    audience="people",
    paths=("path", "to"),
    recursive=True,
)
DELETE_FILE = Tool(
    name="file_delete",
    description="Delete a file or folder.",
    owner="executor",
    effects=_WRITING,
    arguments=DeleteFile,
    audience="people",
    paths=("path",),
    recursive=True,
)
MAKE_FOLDER = Tool(
    name="folder_create",
    description="Make a folder.",
    owner="executor",
    effects=_WRITING,
    arguments=MakeFolder,
    audience="people",
    paths=("path",),
)


class KnownDeletions(Command, frozen=True):
    count: int


class Deletions(Message, frozen=True):
    workspaces: list[UUID]  # All that were ever deleted, or none if the asker knows as many.


LIST_DELETIONS = Endpoint(
    "registry.v1.workspace.deletions", KnownDeletions, Deletions, ("executor",), repeatable=True
)
