"""Teams and their members. A team-lead leads the teams that they belong to."""

from uuid import UUID

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.people import MemberAdded, MemberRemoved, Team, TeamDeleted, TeamSaved, User
from cogward_views import people


async def save(tx: Transaction, team: UUID, name: str) -> UUID:
    await people.check_name_free(tx.db, "team", name, team)
    await tx.append(TeamSaved(team=team, name=name))
    return team


def check_may_manage(caller: Caller, team: Team, user: User) -> None:
    if caller.is_admin:
        return
    if caller.user not in [member.id for member in team.members or ()]:
        raise RefusedError("forbidden", f"only an admin or a lead of {team.name} can change its members")
    if user.role != "member":
        raise RefusedError("forbidden", "only an admin can add or remove a team-lead or an admin")


async def set_member(tx: Transaction, team: UUID, user: UUID, *, belongs: bool) -> None:
    query = "select exists (select from gateway.memberships where team = $1 and user_id = $2)"
    if await tx.db.fetchval(query, team, user) != belongs:
        await tx.append((MemberAdded if belongs else MemberRemoved)(team=team, user=user))


@projects(TeamSaved)
async def _saved(db: Db, record: Record[TeamSaved]) -> None:
    query = "insert into gateway.teams values ($1, $2) on conflict (id) do update set name = $2"
    await db.execute(query, record.event.team, record.event.name)


@projects(TeamDeleted)
async def _deleted(db: Db, record: Record[TeamDeleted]) -> None:
    await db.execute("delete from gateway.teams where id = $1", record.event.team)


@projects(MemberAdded)
async def _added(db: Db, record: Record[MemberAdded]) -> None:
    await db.execute("insert into gateway.memberships values ($1, $2)", record.event.team, record.event.user)


@projects(MemberRemoved)
async def _removed(db: Db, record: Record[MemberRemoved]) -> None:
    query = "delete from gateway.memberships where team = $1 and user_id = $2"
    await db.execute(query, record.event.team, record.event.user)
