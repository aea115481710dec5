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
    (sum(s.cost) filter (where s.calls > s.unpriced_calls))::float8 as cost"""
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


def _filters(asked: Asked, sight: _Sight | None) -> Filters:
    where = Filters(*([sight.workspaces] if sight else []))
    day = "s.day + 0" if sight else "s.day"  # Few rows are in sight; the index by day would walk everyone's.
    where.add(f"{day} >= {{}}", asked.since).add(f"{day} <= {{}}", asked.until).add(
        "s.model = {}", asked.model
    )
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
        chosen.append(f"(array_agg({shown.format('s.agent_name')} order by s.day desc))[1] as last_name")
    joined = ""
    if "team_id" in asked.keys:
        where.args.append([asked.team] if asked.team else sight and sight.teams)
        teams = f"${len(where.args)}::uuid[]"
        joined = f"""left join gateway.memberships m
            on m.user_id = s.user_id and ({teams} is null or m.team = any({teams}))"""
    places = ", ".join(str(n + 1) for n in range(len(asked.keys)))
    return f"select {', '.join(chosen)}, {_SUMS} from runner.spend s {joined} where {where} group by {places}"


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
    summing = f"select {_SUMS} from runner.spend s where {where}", *where.args
    grouped = _grouped(asked, sight, where)
    dearest = ["cost desc nulls last", "input_tokens + output_tokens desc nulls last"]
    order = ", ".join([*(["day"] if "day" in asked.by else []), *dearest, *asked.keys])
    named = ", ".join(["*", *(_NAMES[key] for key in asked.keys if key in _NAMES)])
    page = f"select * from ({grouped}) g order by {order} offset ${len(where.args) + 1} limit ${len(where.args) + 2}"
    found = await db.fetch(f"select {named} from ({page}) p order by {order}", *where.args, skip, limit + 1)
    items = [msgspec.convert(dict(row), SpendRow) for row in found[:limit]]
    if skip or len(found) > limit or "team" in asked.by:  # Someone in two teams is in two rows.
        (total,) = await many(db, SpendTotal, *summing)
    else:
        total = _added(items)
    return SpendReport(
        since=asked.since,
        until=asked.until,
        total=total if total.calls else _NOTHING,
        items=items,
        next=str(skip + limit) if len(found) > limit else None,
    )
