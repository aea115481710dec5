"""Budgets, as they apply to a run or are visible to a reader."""

from typing import Any
from uuid import UUID

from cogward_log.database import Db, many
from cogward_proto.budgets import Budget, BudgetScope
from cogward_proto.callers import Caller
from cogward_proto.messages import Page
from cogward_views.paging import Filters

# The people whose spending $1 oversees, if $2 says that they are a team-lead.
LED = """select o.user_id from gateway.memberships m join gateway.memberships o using (team)
    where m.user_id = $1 and $2"""
_SELECT = """select b.id, b.scope, b.subject_id, s.subject, b.period, b.tokens, b.money::float8, b.by_admin
    from policy.budgets b, lateral (
        select name from registry.workspaces where id = b.subject_id and b.scope = 'workspace' union all
        select name from gateway.users where id = b.subject_id and b.scope = 'user' union all
        select name from gateway.teams where id = b.subject_id and b.scope = 'team') s(subject)"""
_TEAMS = "select team from gateway.memberships where user_id = $1"


async def _where(db: Db, condition: str, *args: Any) -> list[Budget]:
    return await many(db, Budget, f"{_SELECT} where {condition} order by b.scope, s.subject, b.period", *args)


async def of(db: Db, scope: BudgetScope, subject: UUID) -> list[Budget]:
    return await _where(db, "b.scope = $1 and b.subject_id = $2", scope, subject)


async def applying(db: Db, workspace: UUID, person: UUID) -> list[Budget]:
    """To a run that the person started in the workspace."""
    return await _where(
        db, f"b.subject_id = any(array[$1, $2]::uuid[] || array({_TEAMS}))", person, workspace
    )


async def visible(db: Db, caller: Caller, cursor: UUID | None, limit: int) -> Page[Budget]:
    """Pages go by id, so that one costs the same in any install. Each is sorted by name."""
    where, seen = Filters(), "true"
    if not caller.is_admin:
        where = Filters(caller.person, caller.role == "team-lead", caller.reader)
        subjects = (
            f"select $1::uuid union {_TEAMS} union {LED} union select workspace from registry.reach($3)"
        )
        seen = f"b.subject_id = any(array({subjects}))"
    where.add("b.id > {}", cursor)
    page = f"select id from ({_SELECT} where {where} and {seen} order by b.id limit {limit:d}) page"
    found = await _where(db, f"b.id = any(array({page}))", *where.args)
    return Page(found, str(max(budget.id for budget in found)) if len(found) == limit else None)
