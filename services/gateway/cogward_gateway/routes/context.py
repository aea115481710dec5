"""Documents, branches, bindings and the instruction library."""

from typing import Annotated

from litestar import delete, get, post, put
from litestar.params import FromPath, JSONBody, PathParameter, QueryParameter

from cogward_gateway.permissions import enter, may_view, may_work, signed_in, within_reach
from cogward_gateway.requests import ApiRequest, Limit
from cogward_proto import context as proto
from cogward_proto.callers import Caller
from cogward_proto.context import (
    LIBRARY,
    MAX_DOCUMENT_PATH,
    Branches,
    ContextBinding,
    Document,
    DocumentDiff,
    DocumentMatches,
    DocumentRef,
    DocumentVersion,
    Instruction,
    InstructionText,
    ListedDocument,
    SaveDocument,
    StoreStatus,
)
from cogward_proto.messages import MAX_LINE, Nothing, Page
from cogward_proto.workspaces import Access
from cogward_views import context

Place = Annotated[str, QueryParameter(max_length=MAX_DOCUMENT_PATH, pattern=r"^[^\x00]*$")]
Phrase = Annotated[str, QueryParameter(name="query", max_length=MAX_LINE)]
Version = Annotated[int | None, QueryParameter(ge=0, le=2**31 - 1)]
_BINDINGS = "/workspaces/{workspace:str}/bindings"


async def _at(request: ApiRequest, path: str, needed: Access = Access.VIEW) -> Caller:
    """The caller inside the workspace whose folder holds a path. The context service guards other paths."""
    if home := context.home_of(path.strip("/")):
        return await enter(request.db, request.caller, needed, "workspace", home)
    await signed_in(request, None)  # A token that is narrowed to workspaces reaches nothing outside them.
    return request.caller


@get("/context/status", guards=[signed_in])
async def get_context_status(request: ApiRequest) -> StoreStatus:
    return await request.ask(proto.STORE_STATUS, Nothing())


@get("/context/documents", guards=[within_reach])
async def list_documents(
    request: ApiRequest, folder: Place = "", cursor: Place = "", limit: Limit = 200
) -> Page[ListedDocument]:
    """Only an admin may leave out `folder`."""
    asked = proto.ListDocuments(folder, cursor, limit)
    return await request.node.bus.ask(proto.LIST_DOCUMENTS, await _at(request, folder), asked)


@get("/context/search", guards=[within_reach])
async def search_documents(request: ApiRequest, phrase: Phrase, folder: Place = "") -> DocumentMatches:
    asked = proto.SearchDocuments(phrase, folder)
    return await request.node.bus.ask(proto.SEARCH_DOCUMENTS, await _at(request, folder), asked)


@get("/context/document", guards=[within_reach])
async def get_document(request: ApiRequest, path: Place, version: Version = None) -> Document:
    return await request.node.bus.ask(
        proto.GET_DOCUMENT, await _at(request, path), DocumentRef(path, version)
    )


@put("/context/document", guards=[within_reach])
async def save_document(request: ApiRequest, data: JSONBody[SaveDocument]) -> ListedDocument:
    return await request.node.bus.ask(proto.SAVE_DOCUMENT, await _at(request, data.path, Access.WORK), data)


@delete("/context/document", guards=[within_reach])
async def delete_document(request: ApiRequest, path: Place, if_version: Version = None) -> None:
    """Erases the text of every version."""
    command = proto.DeleteDocument(path, if_version)
    await request.node.bus.ask(proto.DELETE_DOCUMENT, await _at(request, path, Access.WORK), command)


@get("/context/versions", guards=[within_reach])
async def list_document_versions(request: ApiRequest, path: Place) -> Page[DocumentVersion]:
    return await request.node.bus.ask(proto.LIST_VERSIONS, await _at(request, path), DocumentRef(path))


@delete("/context/versions/{version:int}", guards=[within_reach])
async def erase_document_version(
    request: ApiRequest, path: Place, version: Annotated[int, PathParameter(ge=1, le=2**31 - 1)]
) -> None:
    command = DocumentRef(path, version)
    await request.node.bus.ask(proto.ERASE_VERSION, await _at(request, path, Access.WORK), command)


@get("/context/diff", guards=[within_reach])
async def compare_document_versions(
    request: ApiRequest, path: Place, old: Version = None, new: Version = None
) -> DocumentDiff:
    """By default, the current version against the one before it."""
    asked = proto.CompareVersions(path, old, new)
    return await request.node.bus.ask(proto.COMPARE_VERSIONS, await _at(request, path), asked)


@get("/workspaces/{workspace:str}/branches", guards=[may_view])
async def get_branches(request: ApiRequest) -> Branches:
    return await context.branches(request.db, request.caller.here)


@get(_BINDINGS, guards=[may_view])
async def list_bindings(request: ApiRequest) -> Page[ContextBinding]:
    return Page(await context.bindings(request.db, request.caller.here))


@post(_BINDINGS, guards=[may_work])
async def make_binding(request: ApiRequest, data: JSONBody[ContextBinding]) -> ContextBinding:
    """The path `instructions/NAME` attaches an instruction."""
    return await request.ask(proto.BIND, data)


@delete(_BINDINGS, guards=[may_work])
async def remove_binding(request: ApiRequest, path: Place, agent: Place = "") -> None:
    await request.ask(proto.UNBIND, ContextBinding(path, agent))


@get("/instructions", guards=[signed_in])
async def list_instructions(request: ApiRequest) -> Page[Instruction]:
    return await request.ask(proto.BROWSE_LIBRARY, Nothing())


@get("/instructions/{name:str}", guards=[signed_in])
async def get_instruction(request: ApiRequest, name: FromPath[str]) -> Document:
    return await request.ask(proto.GET_DOCUMENT, DocumentRef(f"{LIBRARY}/{name}"))


@put("/instructions/{name:str}", guards=[signed_in])
async def save_instruction(
    request: ApiRequest, name: FromPath[str], data: JSONBody[InstructionText]
) -> ListedDocument:
    return await request.ask(
        proto.SAVE_DOCUMENT, SaveDocument(f"{LIBRARY}/{name}", data.text, data.if_version)
    )


@delete("/instructions/{name:str}", guards=[signed_in])
async def delete_instruction(request: ApiRequest, name: FromPath[str]) -> None:
    await request.ask(proto.DELETE_DOCUMENT, proto.DeleteDocument(f"{LIBRARY}/{name}"))
