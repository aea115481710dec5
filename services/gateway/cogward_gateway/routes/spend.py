"""Reports of spend."""

import csv
import io
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Annotated

from litestar import Response, get
from litestar.di import NamedDependency, Provide
from litestar.params import FromQuery, QueryParameter

from cogward_gateway.permissions import enter, within_reach
from cogward_gateway.requests import ApiRequest, Cursor, Limit
from cogward_proto.errors import RefusedError
from cogward_proto.limits import MAX_PAGE
from cogward_proto.messages import MAX_LABEL
from cogward_proto.spend import MAX_SPEND_ROWS, SpendGrouping, SpendReport, SpendTotal
from cogward_proto.workspaces import Access
from cogward_views import people, spend
from cogward_views.paging import number_in
from cogward_views.prices import exact

_Name = Annotated[str | None, QueryParameter(max_length=MAX_LABEL, pattern=r"^[^\x00]*$")]


async def _asked(
    request: ApiRequest,
    by: FromQuery[list[SpendGrouping] | None] = None,
    since: FromQuery[date | None] = None,
    until: FromQuery[date | None] = None,
    workspace: _Name = None,
    user: _Name = None,
    team: _Name = None,
    model: _Name = None,
) -> spend.Asked:
    db, until = request.db, until or datetime.now(UTC).date()
    if since and since > until:
        raise RefusedError("invalid", "`since` is after `until`")
    return spend.Asked(
        by or ["model"],
        since or until.replace(day=1),
        until,
        (await enter(db, request.caller, Access.VIEW, "workspace", workspace)).here if workspace else None,
        await people.id_of(db, "user", user) if user else None,
        await people.id_of(db, "team", team) if team else None,
        model or None,
    )


_ASKED = {"asked": Provide(_asked)}


@get("/spend", guards=[within_reach], dependencies=_ASKED)
async def report_spend(
    request: ApiRequest,
    asked: NamedDependency[spend.Asked],
    top: Annotated[int | None, QueryParameter(ge=1, le=MAX_PAGE)] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> SpendReport:
    """By default this month's, by model. Days are UTC's, and both ends count. `by` may be repeated.

    `top` keeps that many of the period's dearest groups and of those with most tokens, and sums the `others`.
    """
    return await spend.report(
        request.db, request.caller, replace(asked, top=top), number_in(cursor) or 0, limit
    )


def _label(value: object) -> str:
    """A spreadsheet would run text that starts as a formula does."""
    text = "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


def _figure(value: float | None) -> str:
    return "unknown" if value is None else f"{exact(value):f}"


@get("/spend.csv", guards=[within_reach], dependencies=_ASKED, media_type="text/csv")
async def export_spend(request: ApiRequest, asked: NamedDependency[spend.Asked]) -> Response[str]:
    found = await spend.report(request.db, request.caller, asked, 0, MAX_SPEND_ROWS)
    if found.next:
        raise RefusedError("too_large", f"this report has over {MAX_SPEND_ROWS} rows; ask for fewer days")
    labels = list(dict.fromkeys(name for key in asked.keys for name in (key.removesuffix("_id"), key)))
    figures, text = SpendTotal.__struct_fields__, io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*labels, *figures])
    for row in found.items:
        writer.writerow(
            [*(_label(getattr(row, n)) for n in labels), *(_figure(getattr(row, n)) for n in figures)]
        )
    disposition = f'attachment; filename="spend-{found.since}-{found.until}.csv"'
    return Response(text.getvalue(), media_type="text/csv", headers={"Content-Disposition": disposition})
