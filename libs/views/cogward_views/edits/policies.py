"""Saving a policy. The policy service has accepted its text first (CHECK_POLICY)."""

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import INSTALL, Record
from cogward_log.transactions import Transaction
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Text
from cogward_proto.policies import PolicySaved, PolicySource
from cogward_views import policies


async def save(
    tx: Transaction, text: str | None, replaces: int | None = None, path: str | None = None
) -> None:
    """Save the policy of the caller's workspace, or of the install, in a `change`. The same text changes nothing."""
    old = await policies.saved(tx.db, tx.caller.workspace)
    if (old.text, old.path) == (text, path):
        return
    if replaces not in (None, old.version):
        raise RefusedError(
            "conflict", f"the policy is now at version {old.version}; read it again before saving"
        )
    source: PolicySource = "default" if text is None else "file" if path else "api"
    content = None if text is None else Text(text)
    await tx.append(PolicySaved(version=old.version + 1, source=source, path=path, content=content))


@projects(PolicySaved)
async def _saved(db: Db, record: Record[PolicySaved]) -> None:
    event = record.event
    await db.execute(
        "insert into policy.versions values ($1, $2, $3, $4, $5, $6, $7)",
        record.workspace or INSTALL, event.version, record.id, event.source, event.path, record.at, record.actor,
    )  # fmt: skip
