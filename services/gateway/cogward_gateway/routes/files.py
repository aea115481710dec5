"""Workspace files, for people."""

import errno
import hashlib
import os
import posixpath
from collections.abc import AsyncIterator
from typing import Annotated, TypeVar
from urllib.parse import quote
from uuid import UUID

import msgspec
from litestar import delete, get, post, put
from litestar.params import FromQuery, JSONBody, QueryParameter
from litestar.response import Stream

from cogward_boundaries.paths import visible
from cogward_gateway.permissions import may_view, may_work
from cogward_gateway.requests import ApiRequest, Limit
from cogward_gateway.waiting import call_directly, output_of
from cogward_proto import files as proto
from cogward_proto.errors import RefusedError
from cogward_proto.files import FileChanged, FileEntry, FileQuery, FileSaved, FileText
from cogward_proto.limits import MAX_PAGE, MIB
from cogward_proto.messages import Page
from cogward_proto.tools import Tool
from cogward_views import workspaces

A = TypeVar("A")
_FILES = "/workspaces/{workspace:str}/files"
_PART = 4 * MIB
_Name = Annotated[str | None, QueryParameter(max_length=proto.MAX_PATH)]


async def _locate(request: ApiRequest, path: str) -> tuple[FileQuery, int]:
    workspace = await workspaces.workspace(request.db, request.caller.here)
    return FileQuery(workspace.place, visible(path, workspace.place)), workspace.shard


async def _change(request: ApiRequest, tool: Tool[A], arguments: A, data: bytes | None = None) -> UUID:
    given = msgspec.to_builtins(arguments)
    for name in tool.paths:
        await _locate(request, given[name])
    run = await call_directly(request.node, request.caller, tool.name, given, attachment=data)
    if run.error and run.error.endswith(f": {os.strerror(errno.ENOENT)}"):
        raise RefusedError("not_found", run.error)
    output_of(run)
    return run.id


async def _put(request: ApiRequest, path: str, data: bytes, replaces: str | None) -> FileSaved:
    version = hashlib.sha256(data).hexdigest()
    run = await _change(request, proto.PUT_FILE, proto.PutFile(path, version, replaces), data)
    return FileSaved(path=path, size=len(data), version=version, run_id=run)


@get(_FILES, guards=[may_view])
async def list_files(
    request: ApiRequest, path: FromQuery[str] = ".", cursor: _Name = None, limit: Limit = MAX_PAGE
) -> Page[FileEntry]:
    """One folder's entries, by name. Hidden paths are left out."""
    query, shard = await _locate(request, path)
    return await request.ask(proto.LIST_FILES, FileQuery(query.place, query.path, cursor, limit), shard)


@get(f"{_FILES}/text", guards=[may_view])
async def read_file(request: ApiRequest, path: FromQuery[str]) -> FileText:
    return await request.ask(proto.READ_TEXT, *await _locate(request, path))


@put(f"{_FILES}/text", guards=[may_work], request_max_body_size=proto.MAX_UPLOAD)
async def save_file(request: ApiRequest, path: FromQuery[str], data: JSONBody[proto.FileSave]) -> FileSaved:
    """Refused with 409 unless the file is still at `version`."""
    return await _put(request, path, data.text.encode(), data.version or proto.ABSENT)


@get(f"{_FILES}/bytes", guards=[may_view], media_type="application/octet-stream")
async def download_file(request: ApiRequest, path: FromQuery[str]) -> Stream:
    """Always as an attachment: a browser never renders it."""
    query, shard = await _locate(request, path)

    async def part_at(offset: int) -> proto.FilePart:
        return await request.ask(
            proto.READ_PART, msgspec.structs.replace(query, offset=offset, limit=_PART), shard
        )

    async def parts() -> AsyncIterator[bytes]:
        yield first.data[: first.size]
        for offset in range(_PART, first.size, _PART):
            if (part := await part_at(offset)).stamp != first.stamp:
                raise RefusedError("conflict", "the file changed while it was downloaded")
            yield part.data

    first = await part_at(0)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(posixpath.basename(query.path), safe='')}",
        "Content-Length": str(first.size),
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return Stream(parts(), media_type="application/octet-stream", headers=headers)


@put(f"{_FILES}/bytes", guards=[may_work], request_max_body_size=proto.MAX_UPLOAD)
async def upload_file(
    request: ApiRequest, path: FromQuery[str], overwrite: FromQuery[bool] = False
) -> FileSaved:
    """The request's body is the file. Refused with 409 if there is one already, unless `overwrite`."""
    return await _put(request, path, await request.body(), None if overwrite else proto.ABSENT)


@post(f"{_FILES}/rename", guards=[may_work], status_code=200)
async def rename_file(request: ApiRequest, data: JSONBody[proto.RenameFile]) -> FileChanged:
    return FileChanged(await _change(request, proto.RENAME_FILE, data))


@post(f"{_FILES}/folders", guards=[may_work])
async def create_folder(request: ApiRequest, data: JSONBody[proto.MakeFolder]) -> FileChanged:
    return FileChanged(await _change(request, proto.MAKE_FOLDER, data))


@delete(_FILES, guards=[may_work], status_code=200)
async def delete_file(
    request: ApiRequest, path: FromQuery[str], recursive: FromQuery[bool] = False
) -> FileChanged:
    return FileChanged(await _change(request, proto.DELETE_FILE, proto.DeleteFile(path, recursive)))
