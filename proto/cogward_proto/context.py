"""Versioned documents, what binds them to agents, the instruction library, and their tools."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.agents import NoArguments
from cogward_proto.limits import MIB, limit
from cogward_proto.messages import Command, Event, Line, Message, Nothing, Page, Text
from cogward_proto.subjects import Endpoint, Service
from cogward_proto.tools import CHANGING, CHANGING_SETUP, READING, Effect, Tool

MAX_CONTEXTD_REPLY = limit("One answer of Contextverse's `contextd`", 32 * MIB, "bytes", "503")
MAX_DOCUMENT = limit("A document", MIB, "characters", "400")
MAX_INSTRUCTION = limit("An instruction in the library", 200_000, "characters", "413")
MAX_DOCUMENT_PATH = limit("A document's path", 600, "bytes", "400")
MAX_NOTE = limit("A note that an agent remembers", 8000, "characters", "the call is denied")
MAX_READ = limit("Documents that one agent reads", 5000, "documents", "its runs fail, and say why")
MAX_READ_SIZE = limit("Text that one agent reads", 32 * MIB, "bytes", "its runs fail, and say why")
MAX_FOUND_LINES = limit("Lines that a search of documents gives", 200, "lines", "cut, and marked `truncated`")

LIBRARY = "instructions"
StoreKind = Literal["postgres", "contextverse"]
Source = Literal["instruction", "bound_document", "shared_memory", "own_memory"]  # In the prompt's order.
Stock = Literal["library", "memory", "documents", "bindings"]  # What an agent's context tools work on.

DocumentPath = Annotated[str, Meta(max_length=MAX_DOCUMENT_PATH)]
DocumentText = Annotated[str, Meta(pattern=r"^[^\x00]*$", max_length=MAX_DOCUMENT)]
VersionNumber = Annotated[int, Meta(ge=0, le=2**31 - 1)]


class StoreStatus(Message, frozen=True):
    store: StoreKind
    ok: bool
    problem: str | None = None


class ListedDocument(Message, frozen=True):
    path: str
    version: int


class Document(Message, frozen=True):
    path: str
    version: int
    text: str


class DocumentVersion(Message, frozen=True, kw_only=True):
    version: int
    at: datetime
    size: int  # In bytes.
    author: str | None = None  # None for a save that was made outside Cogward.


class DocumentDiff(Message, frozen=True):
    path: str
    old: int
    new: int
    diff: str


class DocumentMatch(Message, frozen=True):
    path: str
    line: int = 0  # 0 where the path itself matches.
    text: str = ""


class DocumentMatches(Message, frozen=True):
    items: list[DocumentMatch]
    truncated: bool = False


class ContextBinding(Command, frozen=True):
    """A document, or every document in a folder, for one agent or, with none, for all in the workspace."""

    path: DocumentPath
    agent: Line | None = None


class Branches(Message, frozen=True):
    folder: str
    shared: str
    agents: dict[str, str]  # By the agent's name.


class Instruction(Message, frozen=True):
    name: str
    version: int
    summary: str  # Its first line.


class Recalled(Message, frozen=True):
    """A document that an agent reads."""

    source: Source
    document: Document
    binding: ContextBinding | None = None


class Recollection(Message, frozen=True):
    items: list[Recalled]


class DocumentRef(Command, frozen=True):
    path: DocumentPath
    version: VersionNumber | None = None


class SaveDocument(Command, frozen=True):
    """`if_version` is the version that was read, or 0 for a document that must not exist yet."""

    path: DocumentPath
    text: DocumentText
    if_version: VersionNumber | None = None


class InstructionText(Command, frozen=True):
    text: DocumentText
    if_version: VersionNumber | None = None


class DeleteDocument(Command, frozen=True):
    path: DocumentPath
    if_version: VersionNumber | None = None


class ListDocuments(Command, frozen=True):
    folder: DocumentPath
    cursor: str | None
    limit: int


class CompareVersions(Command, frozen=True):
    path: DocumentPath
    old: VersionNumber | None
    new: VersionNumber | None


class SearchDocuments(Command, frozen=True):
    query: Annotated[Line, Meta(min_length=1)]
    folder: DocumentPath


class Reader(Command, frozen=True):
    agent: UUID


class NoteCalls(Command, frozen=True):
    calls: list[UUID]


class DocumentSaved(Event, frozen=True, kw_only=True, tag="document.saved.v1"):
    """It has content only where Postgres is the store."""

    path: str
    version: int
    content: Text | None = None


class DocumentErased(Event, frozen=True, kw_only=True, tag="document.erased.v1"):
    path: str
    version: int | None = None  # One old version; or, with none, the document and all its versions.


class ContextBound(Event, frozen=True, kw_only=True, tag="context.bound.v1"):
    path: str
    agent: UUID | None = None


class ContextUnbound(Event, frozen=True, kw_only=True, tag="context.unbound.v1"):
    path: str
    agent: UUID | None = None


_SLOW = 60  # Contextverse is a program to start, and may keep its files far away.
_READERS: tuple[Service, ...] = ("gateway", "registry")
STORE_STATUS = Endpoint("context.v1.status", Nothing, StoreStatus)
LIST_DOCUMENTS = Endpoint(
    "context.v1.document.list", ListDocuments, Page[ListedDocument], _READERS, timeout=_SLOW
)
GET_DOCUMENT = Endpoint("context.v1.document.get", DocumentRef, Document, _READERS, timeout=_SLOW)
LIST_VERSIONS = Endpoint("context.v1.document.history", DocumentRef, Page[DocumentVersion], timeout=_SLOW)
COMPARE_VERSIONS = Endpoint("context.v1.document.diff", CompareVersions, DocumentDiff, timeout=_SLOW)
SEARCH_DOCUMENTS = Endpoint("context.v1.document.search", SearchDocuments, DocumentMatches, timeout=_SLOW)
SAVE_DOCUMENT = Endpoint("context.v1.document.save", SaveDocument, ListedDocument, timeout=_SLOW)
DELETE_DOCUMENT = Endpoint("context.v1.document.delete", DeleteDocument, Nothing, timeout=_SLOW)
ERASE_VERSION = Endpoint("context.v1.version.erase", DocumentRef, Nothing, timeout=_SLOW)
BROWSE_LIBRARY = Endpoint("context.v1.instruction.list", Nothing, Page[Instruction], timeout=_SLOW)
BIND = Endpoint("context.v1.binding.make", ContextBinding, ContextBinding, timeout=_SLOW)
UNBIND = Endpoint("context.v1.binding.remove", ContextBinding, Nothing)
RECALL = Endpoint("context.v1.memory.recall", Reader, Recollection, ("runner",), timeout=_SLOW)
ERASE_NOTES = Endpoint("context.v1.memory.erase", NoteCalls, Nothing, ("runner",), timeout=_SLOW)


class NewNote(Command, frozen=True):
    text: Annotated[str, Meta(min_length=1, max_length=MAX_NOTE)]


class Phrase(Command, frozen=True):
    query: str


class BindingArguments(Command, frozen=True):
    path: str
    agent: str = ""


class NamedInstruction(Command, frozen=True):
    name: str


class NewInstruction(Command, frozen=True):
    name: str
    text: str
    overwrite: bool = False


REMEMBER = Tool(
    name="remember",
    description="Keep a short note in your memory, which you get in every later run.",
    owner="context",
    effects=CHANGING | {Effect.SAFE_TO_REPEAT},  # The note is named after the call.
    arguments=NewNote,
)
CONTEXT_SEARCH = Tool(
    name="context_search",
    description="Find a word or exact phrase in your memory, your documents and the instruction library.",
    owner="context",
    effects=READING,
    arguments=Phrase,
)
CONTEXT_LIST = Tool(
    name="context_list",
    description="List this workspace's context documents and bindings.",
    owner="context",
    effects=READING,
    arguments=NoArguments,
    audience="orchestrator",
)
CONTEXT_BIND = Tool(
    name="context_bind",
    description="Give a context document, or instructions/NAME, to one agent or to all.",
    owner="context",
    effects=CHANGING_SETUP,
    arguments=BindingArguments,
    audience="orchestrator",
)
CONTEXT_UNBIND = Tool(
    name="context_unbind",
    description="Remove a binding.",
    owner="context",
    effects=CHANGING_SETUP,
    arguments=BindingArguments,
    audience="orchestrator",
)
LIST_INSTRUCTIONS = Tool(
    name="list_instructions",
    description="List the library of reusable instructions.",
    owner="context",
    effects=READING,
    arguments=NoArguments,
)
READ_INSTRUCTION = Tool(
    name="read_instruction",
    description="Read an instruction from the library.",
    owner="context",
    effects=READING,
    arguments=NamedInstruction,
)
SAVE_INSTRUCTION = Tool(
    name="save_instruction",
    description="Save an instruction to the library. Names use a-z, 0-9, _ and -.",
    owner="context",
    effects=CHANGING,
    arguments=NewInstruction,
    more_effects=lambda arguments: CHANGING_SETUP if arguments.get("overwrite") else CHANGING,
)

# Every tool costs a small model room and attention, so these are offered only once one of their stocks exists.
OFFERED_WITH: dict[str, set[Stock]] = {
    CONTEXT_SEARCH.name: {"library", "memory"},
    CONTEXT_LIST.name: {"library", "memory", "documents", "bindings"},
    CONTEXT_BIND.name: {"library", "memory", "documents"},
    CONTEXT_UNBIND.name: {"bindings"},
    LIST_INSTRUCTIONS.name: {"library"},
    READ_INSTRUCTION.name: {"library"},
}
