"""The gear catalog: writing, reading and reviewing."""

import asyncio
from typing import Annotated

import msgspec
from litestar import Response, delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter

from cogward_gateway.gear_reviews import diff_of, review_of
from cogward_gateway.permissions import admin_only, signed_in
from cogward_gateway.requests import ApiRequest, Cursor, Limit
from cogward_proto import gears as proto
from cogward_proto.errors import RefusedError
from cogward_proto.gears import (
    MAX_GEAR_BODY,
    Gear,
    GearDiff,
    GearDigest,
    GearReview,
    GearRollback,
    GearRun,
    GearSettings,
    GearSource,
    GearStatus,
    GearVersion,
    NewGear,
    ReviewGear,
    SaveGear,
)
from cogward_proto.limits import MAX_LONG_PAGE
from cogward_proto.messages import MAX_LINE, Named, Page
from cogward_views import gears

_GEAR = "/gears/{gear:str}"
Words = Annotated[str | None, QueryParameter(max_length=MAX_LINE, pattern=r"^[^\x00]*$")]
Number = Annotated[int | None, QueryParameter(ge=1, le=proto.MAX_GEAR_VERSIONS)]


@get("/gears", guards=[signed_in])
async def list_gears(
    request: ApiRequest, status: FromQuery[GearStatus | None] = None, tag: Words = None, q: Words = None,
    cursor: Cursor = None, limit: Limit = 100,
) -> Page[Gear]:  # fmt: skip
    return await gears.gears(request.db, limit=limit, cursor=cursor, status=status, tag=tag, text=q)


@post("/gears", guards=[signed_in], request_max_body_size=MAX_GEAR_BODY)
async def create_gear(request: ApiRequest, data: JSONBody[NewGear]) -> Gear:
    """A new gear, or the next version of one that you wrote. Either is pending."""
    return await request.ask(proto.SAVE_GEAR, SaveGear(data))


@get(_GEAR, guards=[signed_in])
async def get_gear(request: ApiRequest, gear: FromPath[str]) -> Gear:
    return await gears.gear(request.db, gear)


@delete(_GEAR, guards=[signed_in])
async def delete_gear(request: ApiRequest, gear: FromPath[str]) -> None:
    await request.ask(proto.DELETE_GEAR, Named(gear))


@get(_GEAR + "/versions", guards=[signed_in])
async def list_gear_versions(request: ApiRequest, gear: FromPath[str]) -> Page[GearVersion]:
    return Page(await gears.versions(request.db, (await gears.gear(request.db, gear)).name))


@post(_GEAR + "/versions", guards=[signed_in], request_max_body_size=MAX_GEAR_BODY)
async def revise_gear(request: ApiRequest, gear: FromPath[str], data: JSONBody[GearSource]) -> Gear:
    """The next version, by an admin, its maker, or the person for whom an agent forged it."""
    new = NewGear(name=(await gears.gear(request.db, gear)).name, **msgspec.structs.asdict(data))
    return await request.ask(proto.SAVE_GEAR, SaveGear(new, revising=True))


@get(_GEAR + "/versions/{version:int}", guards=[signed_in])
async def get_gear_version(request: ApiRequest, gear: FromPath[str], version: FromPath[int]) -> GearReview:
    name = (await gears.gear(request.db, gear)).name
    found = await gears.version(request.db, name, version)
    return review_of(name, found, await gears.code(request.db, name, found.digest))


@get(_GEAR + "/versions/{version:int}/file", guards=[signed_in], media_type="application/octet-stream")
async def download_gear_file(
    request: ApiRequest, gear: FromPath[str], version: FromPath[int], path: FromQuery[str]
) -> Response[bytes]:
    name = (await gears.gear(request.db, gear)).name
    code = await gears.code(request.db, name, (await gears.version(request.db, name, version)).digest)
    for file in code.files:
        if file.path == path:
            return Response(file.data, headers={"content-disposition": "attachment"})
    raise RefusedError("not_found", "that version has no such file")


@get(_GEAR + "/diff", guards=[signed_in])
async def diff_gear(
    request: ApiRequest, gear: FromPath[str], old: Number = None, new: Number = None
) -> GearDiff:
    """By default from the version in service, or else the one before, to the latest."""
    db, found = request.db, await gears.gear(request.db, gear)
    target = await gears.version(db, found.name, new or found.version)
    if not old and found.approved_version:
        old = (
            found.approved_version if found.approved_version != target.version else target.version - 1 or None
        )
    before = (
        await gears.code(db, found.name, (await gears.version(db, found.name, old)).digest) if old else None
    )
    diff = await asyncio.to_thread(diff_of, before, await gears.code(db, found.name, target.digest))
    return GearDiff(old, target.version, target.digest, diff)


@post(_GEAR + "/approve", guards=[admin_only], status_code=200)
async def approve_gear(request: ApiRequest, gear: FromPath[str], data: JSONBody[GearDigest]) -> Gear:
    """Put the latest version in service, if `digest` is its digest."""
    return await request.ask(proto.REVIEW_GEAR, ReviewGear(name=gear, action="approve", digest=data.digest))


@post(_GEAR + "/rollback", guards=[admin_only], status_code=200)
async def roll_back_gear(request: ApiRequest, gear: FromPath[str], data: JSONBody[GearRollback]) -> Gear:
    return await request.ask(
        proto.REVIEW_GEAR, ReviewGear(name=gear, action="rollback", version=data.version)
    )


@post(_GEAR + "/disable", guards=[admin_only], status_code=200)
async def disable_gear(request: ApiRequest, gear: FromPath[str]) -> Gear:
    return await request.ask(proto.REVIEW_GEAR, ReviewGear(name=gear, action="disable"))


@post(_GEAR + "/enable", guards=[admin_only], status_code=200)
async def enable_gear(request: ApiRequest, gear: FromPath[str]) -> Gear:
    return await request.ask(proto.REVIEW_GEAR, ReviewGear(name=gear, action="enable"))


@patch(_GEAR, guards=[admin_only])
async def update_gear(request: ApiRequest, gear: FromPath[str], data: JSONBody[GearSettings]) -> Gear:
    return await request.ask(
        proto.REVIEW_GEAR, ReviewGear(name=gear, action="set_timeout", timeout=data.timeout)
    )


@get(_GEAR + "/runs", guards=[signed_in])
async def list_gear_runs(
    request: ApiRequest, gear: FromPath[str], cursor: Cursor = None,
    limit: Annotated[int, QueryParameter(ge=1, le=MAX_LONG_PAGE)] = 20,
) -> Page[GearRun]:  # fmt: skip
    name = (await gears.gear(request.db, gear)).name
    return await gears.runs(request.db, name, request.caller.reader, cursor, limit)
