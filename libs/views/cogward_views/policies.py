"""The versions of the install's policy and of each workspace's."""

from uuid import UUID

import msgspec

from cogward_log.database import Db, many
from cogward_log.records import INSTALL
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Page
from cogward_proto.policies import PolicyVersion, SavedPolicy
from cogward_views.paging import number_in
from cogward_views.texts import text_in

_COLUMNS = "v.*, (select name from gateway.users where id = v.actor) as saved_by"
_NEVER_SAVED = SavedPolicy(version=0, source="default", text=None)
_ERASED = "# The text of this version was erased.\ndefault_action: DENY\n"


async def saved(db: Db, workspace: UUID | None, version: int | None = None) -> SavedPolicy:
    """By default the version in force. It has no text where the default holds."""
    row = await db.fetchrow(
        f"""select {_COLUMNS}, (select body from log.contents where event = v.event) from policy.versions v
        where scope = $1 and ($2::bigint is null or version = $2) order by version desc limit 1""",
        workspace or INSTALL,
        version,
    )
    if row is None:
        if version:
            raise RefusedError("not_found", f"this policy has no version {version}; see its history")
        return _NEVER_SAVED
    text = text_in(row["body"]) if row["body"] else _ERASED
    return msgspec.convert(dict(row) | {"text": None if row["source"] == "default" else text}, SavedPolicy)


async def history(db: Db, workspace: UUID | None, cursor: str | None, limit: int) -> Page[PolicyVersion]:
    """Newest first."""
    query = f"""select {_COLUMNS} from policy.versions v
        where scope = $1 and ($2::bigint is null or version < $2) order by version desc limit $3"""
    found = await many(db, PolicyVersion, query, workspace or INSTALL, number_in(cursor), limit)
    return Page(found, str(found[-1].version) if len(found) == limit else None)
