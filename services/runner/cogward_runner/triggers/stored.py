"""Triggers as they are stored."""

import hmac
from datetime import datetime
from uuid import UUID

import msgspec

from cogward_log.database import Db, many, one
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Message
from cogward_proto.triggers import TriggerDeleted, TriggerKind, TriggerSaved, TriggerTerms
from cogward_proto.workspaces import Access
from cogward_settings.keys import TOKEN_PREFIX
from cogward_views.workspaces import as_id

# Its runs are known by their source. An earlier trigger of the same name made those before `first_event`.
ITS_RUNS = """r.workspace = t.workspace and r.source = t.kind || ':' || t.name and r.source <> 'api'
    and r.turn > t.first_event"""
_SELECT = f"""select t.*, s.*, c.body, (select name from gateway.users where id = t.user_id) as creator,
        registry.access(coalesce(t.token, t.user_id), t.workspace) >= {Access.WORK:d} as may_work,
        t.token is not null and not exists (select from gateway.tokens where id = t.token and expires_at > now())
            as token_ended
    from runner.triggers t join runner_private.trigger_states s on s.trigger = t.id
        join log.contents c on c.event = t.event"""


class Stored(Message, frozen=True, kw_only=True):
    id: UUID
    workspace: UUID
    name: str
    kind: TriggerKind
    enabled: bool
    user_id: UUID
    token: UUID | None
    event: int
    created_at: datetime
    key_hash: bytes
    due_at: datetime | None
    skipped: str | None
    body: bytes
    creator: str | None
    may_work: bool
    token_ended: bool

    @property
    def terms(self) -> TriggerTerms:
        return msgspec.json.decode(self.body, type=TriggerTerms)

    @property
    def caller(self) -> Caller:
        return Caller(user=self.user_id, token=self.token, workspace=self.workspace)

    @property
    def obstacle(self) -> str | None:
        if self.token_ended:
            return "the API token that made this trigger has expired or been revoked; make the trigger again"
        return None if self.may_work else "this trigger's creator may no longer work in its workspace"

    def belongs_to(self, caller: Caller) -> bool:
        """Another API token of the creator's could outlive itself through the trigger."""
        return caller.user == self.user_id and caller.token in (None, self.token)

    def callback_secret(self, node: Node) -> str:
        """It is derived, so the database alone does not give it away, and it changes with the key."""
        own = node.settings.needed_secret("sealing_key").encode()
        return TOKEN_PREFIX + hmac.new(own, b"callback " + self.key_hash, "sha256").hexdigest()


def server_is_private(node: Node) -> bool:
    """It lasts only as long as the command that started it, so it would stop under a run that nobody waits for."""
    return (node.settings.run_folder / "private").exists()


async def in_workspace(db: Db, workspace: UUID) -> list[Stored]:
    return await many(db, Stored, f"{_SELECT} where t.workspace = $1 order by t.name", workspace)


async def by_id(db: Db, id_: UUID) -> Stored | None:
    return await one(db, Stored, f"{_SELECT} where t.id = $1", id_)


async def named(db: Db, workspace: UUID, name: str) -> Stored:
    query = f"{_SELECT} where t.workspace = $1 and (t.name = $2 or t.id = $3)"
    for found in await many(db, Stored, query, workspace, name, as_id(name)):
        return found
    raise RefusedError("not_found", f"this workspace has no trigger {name!r}; see `cogward triggers list`")


@projects(TriggerSaved)
async def _saved(db: Db, record: Record[TriggerSaved]) -> None:
    event = record.event
    await db.execute(
        """insert into runner.triggers values ($1, $2, $3, $4, $5, $6, $7, $8, $8, $9)
        on conflict (id) do update set enabled = $5, token = $7, event = $8""",
        event.trigger, record.workspace, event.name, event.kind, event.enabled, event.user, event.token,
        record.id, record.at,
    )  # fmt: skip


@projects(TriggerDeleted)
async def _deleted(db: Db, record: Record[TriggerDeleted]) -> None:
    await db.execute("delete from runner.triggers where id = $1", record.event.trigger)
