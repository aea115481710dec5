"""The policies in force, ready to be applied."""

import asyncio
from uuid import UUID

from cogward_log.database import Db
from cogward_policy.rules.evaluator import Policies
from cogward_policy.rules.policy import Policy
from cogward_policy.rules.reading import default_text, read
from cogward_proto.policies import PolicyDraft
from cogward_views.policies import saved

_READ_AT_ONCE = 8000  # Characters. A longer policy is read beside the event loop, which decides live calls.


async def compiled(text: str, name: str = "policy") -> Policy:
    return read(text, name) if len(text) < _READ_AT_ONCE else await asyncio.to_thread(read, text, name)


async def install_policy(db: Db) -> Policy:
    return await compiled((await saved(db, None)).text or default_text())


async def own_policy(db: Db, workspace: UUID | None) -> Policy | None:
    text = (await saved(db, workspace)).text if workspace else None
    return await compiled(text) if text else None


async def policies_of(db: Db, workspace: UUID | None, draft: PolicyDraft | None = None) -> Policies:
    """A draft stands in for the workspace's policy or, with no workspace, for the install's."""
    if draft is None:
        return Policies(await install_policy(db), await own_policy(db, workspace))
    drafted = await compiled(draft.text, draft.name)
    return Policies(await install_policy(db), drafted) if workspace else Policies(drafted)
