"""Spend, summed as far as a reader may see it: in their workspaces, their own, and that of those they lead."""

from dataclasses import dataclass
from datetime import date
from uuid import UUID

import msgspec

from cogward_log.database import Db, many
from cogward_proto.callers import Caller
from cogward_proto.spend import SpendGrouping, SpendReport, SpendRow, SpendTotal
from cogward_views.budgets import LED
from cogward_views.paging import Filters
from cogward_views.prices import exact

_SUMS = """coalesce(sum(s.calls), 0)::bigint as calls,
    coalesce(sum(s.unreported_calls), 0)::bigint as unreported_calls,
    coalesce(sum(s.unpriced_calls), 0)::bigint as unpriced_calls,
    (sum(s.input_tokens) filter (where s.calls > s.unreported_calls))::bigint as input_tokens,
    (sum(s.cached_tokens) filter (where s.calls > s.unreported_calls))::bigint as cached_tokens,
    (sum(s.cache_write_tokens) filter (where s.calls > s.unreported_calls))::bigint as cache_write_tokens,
    (sum(s.output_tokens) filter (where s.calls > s.unreported_calls))::bigint as output_tokens,
    (sum(s.cost::numeric) filter (where s.calls > s.unpriced_calls))::float8 as cost"""
_NAMES = {
    "workspace_id": "(select name from registry.workspaces where id = workspace_id) as workspace",
    "user_id": '(select name from gateway.users where id = user_id) as "user"',
    "team_id": "(select name from gateway.teams where id = team_id) as team",
    "agent_id": "coalesce((select name from registry.agents where id = agent_id), last_name) as agent",
}
_KEYS: dict[SpendGrouping, tuple[str, ...]] = {
    "day": ("day",),
    "team": ("team_id",),
    "user": ("user_id",),
    "workspace": ("workspace_id",),
    "agent": ("workspace_id", "agent_id"),  # Every workspace has an "orchestrator".
    "model": ("model",),
}
_FIGURES = ", ".join(SpendTotal.__struct_fields__)
_UNCOUNTED = "from runner.uncounted_spend() where day between {since} and {until}"
_TOTALS = f"""(select day, model, {_FIGURES} {_UNCOUNTED}
    union all select day, model, {_FIGURES} from runner.spend_totals where day between {{since}} and {{until}})"""
# Months serve from the first that starts in the period to the last that has no spend after it; days, for the ends.
_FIRST = "(date_trunc('month', ({since} - 1)::timestamp) + interval '1 month')::date"
_LAST = """(select case when {until} >= max(day) then {until}
    else date_trunc('month', ({until} + 1)::timestamp)::date - 1 end from runner.spend_totals)"""
_MONTHS = f"""(select * {_UNCOUNTED}
    union all select * from runner.spend_months where day between {_FIRST} and {_LAST}
    union all select * from runner.spend_days where day between {{since}} and least({_FIRST} - 1, {{until}})
    union all select * from runner.spend_days where day between greatest({_FIRST}, {_LAST} + 1) and {{until}})"""
_NOTHING = SpendTotal(**dict.fromkeys(SpendTotal.__struct_fields__, 0))


@dataclass(frozen=True)
class Asked:
    by: list[SpendGrouping]
    since: date
    until: date
    workspace: UUID | None = None
    user: UUID | None = None
    team: UUID | None = None
    model: str | None = None
    top: int | None = None

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for grouping in self.by for key in _KEYS[grouping]))


@dataclass(frozen=True)
class _Sight:
    workspaces: list[UUID]
    people: list[UUID]
    teams: list[UUID]


async def _sight(db: Db, caller: Caller) -> _Sight | None:
    """None sees everything. A token that names its workspaces sees only those."""
    if caller.is_admin:
        return None
    ((workspaces, people, teams, confined),) = await db.fetch(
        f"""select array(select workspace from registry.reach($3)), array(select $1::uuid union {LED}),
            array(select team from gateway.memberships where user_id = $1),
            (select workspaces is not null from gateway.readers where id = $3)""",
        caller.person, caller.role == "team-lead", caller.reader,
    )  # fmt: skip
    return _Sight(workspaces, [] if confined else people, teams)


def _parameter(where: Filters, value: object, kind: str) -> str:
    where.args.append(value)
    return f"${len(where.args)}::{kind}"


def _rows(asked: Asked, sight: _Sight | None, keys: list[str], where: Filters) -> str:
    """The fewest rows that cover the days and tell the keys apart. It adds to the arguments of `where`."""
    since, until = _parameter(where, asked.since, "date"), _parameter(where, asked.until, "date")
    everyones = not (sight or asked.workspace or asked.user or asked.team)
    if everyones and {*keys} <= {"day", "model"}:
        return _TOTALS.format(since=since, until=until)
    if everyones and "day" not in keys:
        return _MONTHS.format(since=since, until=until)
    day = "day + 0" if sight else "day"  # Few rows are in sight; the index by day would walk everyone's.
    return f"(select * from runner.spend where {day} between {since} and {until})"


def _filters(asked: Asked, sight: _Sight | None) -> Filters:
    where = Filters(*([sight.workspaces] if sight else [])).add("s.model = {}", asked.model)
    where.add("s.workspace = {}", asked.workspace).add("s.user_id = {}", asked.user)
    members = "s.user_id in (select user_id from gateway.memberships where team = {})"
    where.add(members, asked.team)
    if sight:
        where.add("(s.workspace = any($1) or s.user_id = any({}))", sight.people)
        where.add("{}::boolean", asked.team in (None, *sight.teams))
    return where


def _grouped(asked: Asked, sight: _Sight | None, where: Filters) -> str:
    """It adds to the arguments of `where`."""
    shown = "case when s.workspace = any($1) then {} end" if sight else "{}"
    columns = {
        "day": "s.day",
        "model": "s.model",
        "user_id": "s.user_id",
        "team_id": "m.team",
        "workspace_id": shown.format("s.workspace"),
        "agent_id": shown.format("s.agent"),
    }
    chosen = [f"{columns[key]} as {key}" for key in asked.keys]
    if "agent_id" in asked.keys:
        chosen.append(
            f"(array_agg({shown.format('s.agent_name')} order by s.last_event desc))[1] as last_name"
        )
    joined = ""
    if "team_id" in asked.keys:
        teams = _parameter(where, [asked.team] if asked.team else sight and sight.teams, "uuid[]")
        joined = f"""left join gateway.memberships m
            on m.user_id = s.user_id and ({teams} is null or m.team = any({teams}))"""
    places = ", ".join(str(n + 1) for n in range(len(asked.keys)))
    rows = _rows(asked, sight, asked.keys, where)
    return f"select {', '.join(chosen)}, {_SUMS} from {rows} s {joined} where {where} group by {places}"


def _folded(asked: Asked, grouped: str, top: str) -> str:
    """The groups that lead the whole period in cost or in tokens, with the rest as one."""
    keys = [key for key in asked.keys if key != "day"]
    group = f"row({', '.join(keys)})::text"
    leaders = " union ".join(
        f"(select {group} as leader from g group by 1 order by sum({size}) desc nulls last, 1 limit {top})"
        for size in ("cost", "input_tokens + output_tokens")
    )
    chosen = [
        "day" if key == "day" else f"case when leader is not null then {key} end as {key}"
        for key in asked.keys
    ]
    places = ", ".join(str(n + 1) for n in range(len(chosen) + 1))
    chosen.append("leader is null as others")
    if "agent_id" in keys:
        chosen.append("max(last_name) filter (where leader is not null) as last_name")
    return f"""with g as ({grouped}) select {", ".join(chosen)}, {_SUMS}
        from g s left join ({leaders}) l on leader = {group} group by {places}"""


async def _total(db: Db, asked: Asked, sight: _Sight | None) -> SpendTotal:
    where = _filters(asked, sight)
    summing = f"select {_SUMS} from {_rows(asked, sight, [], where)} s where {where}"
    return (await many(db, SpendTotal, summing, *where.args))[0]


def _added(rows: list[SpendRow]) -> SpendTotal:
    sums = {}
    for name in SpendTotal.__struct_fields__:
        known = [exact(value) for row in rows if (value := getattr(row, name)) is not None]
        sums[name] = (float if name == "cost" else int)(sum(known)) if known else None
    return msgspec.convert(sums, SpendTotal) if rows else _NOTHING


async def report(db: Db, caller: Caller, asked: Asked, skip: int, limit: int) -> SpendReport:
    """By day if days are asked for, and then the dearest first."""
    sight = await _sight(db, caller)
    where = _filters(asked, sight)
    grouped = _grouped(asked, sight, where)
    if asked.top:
        grouped = _folded(asked, grouped, _parameter(where, asked.top, "integer"))
    dearest = ["cost desc nulls last", "input_tokens + output_tokens desc nulls last"]
    order = ", ".join([*(["day"] if "day" in asked.by else []), *dearest, *asked.keys])
    named = ", ".join(["*", *(_NAMES[key] for key in asked.keys if key in _NAMES)])
    page = f"select * from ({grouped}) g order by {order} offset ${len(where.args) + 1} limit ${len(where.args) + 2}"
    found = await db.fetch(f"select {named} from ({page}) p order by {order}", *where.args, skip, limit + 1)
    items = [msgspec.convert(dict(row), SpendRow) for row in found[:limit]]
    if skip or len(found) > limit or "team" in asked.by:  # Someone in two teams is in two rows.
        total = await _total(db, asked, sight)
    else:
        total = _added(items)
    return SpendReport(
        since=asked.since,
        until=asked.until,
        total=total if total.calls else _NOTHING,
        items=items,
        next=str(skip + limit) if len(found) > limit else None,
    )
