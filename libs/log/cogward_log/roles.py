"""A database role for each service: it appends to the log, writes its own schemas and reads the published ones."""

from collections.abc import Iterator, Mapping

from cogward_log.database import Db
from cogward_proto.subjects import Service
from cogward_settings.keys import POSTGRES_LOGINS

_WRITE = "select, insert, update, delete"
_BESIDES: dict[Service, tuple[str, ...]] = {
    # It applies a workspace file in one transaction, so it projects what cogward_views.edits appends.
    "registry": (
        f"{_WRITE} on context.documents, context.versions, context.bindings, policy.budgets",
        "insert on policy.versions",
    ),
    "runner": (
        "execute on function runner.commit, runner.lock",
        "usage on schema gateway_private",
        "select on gateway_private.admin_token_print",
    ),
    "policy": ("execute on function runner.commit, runner.lock", "insert on log.seals"),
}


def role_of(service: Service) -> str:
    return f"cogward_{service}"


def _grants(service: Service) -> Iterator[str]:
    published, own = ", ".join(["log", *POSTGRES_LOGINS]), f"{service}, {service}_private"
    yield f"usage on schema {published}, {service}_private"
    yield f"select on all tables in schema {published}"
    yield f"{_WRITE} on all tables in schema {own}"
    yield f"usage on all sequences in schema log, {own}"
    yield "insert on log.events"
    yield "insert, delete on log.contents"
    yield "insert, update on log.revisions"
    yield from _BESIDES.get(service, ())


async def grant_roles(db: Db, passwords: Mapping[Service, str]) -> None:
    """Make the roles that have a password here. A role that the operator made gets its grants all the same."""
    await db.execute("revoke execute on function runner.commit, runner.lock from public")
    for service in POSTGRES_LOGINS:
        role = role_of(service)
        exists = await db.fetchval("select exists (select from pg_roles where rolname = $1)", role)
        if service in passwords:
            statement = f"{'alter' if exists else 'create'} role {role} login password %L"
            await db.execute(await db.fetchval("select format($1, $2::text)", statement, passwords[service]))
        if exists or service in passwords:
            await db.execute("; ".join(f"grant {grant} to {role}" for grant in _grants(service)))
