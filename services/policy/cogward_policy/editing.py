"""Reading, checking and saving a policy for a person."""

import asyncio

import msgspec

from cogward_log.transactions import change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_policy.in_force import compiled
from cogward_policy.policy_file import WatchedFile
from cogward_policy.rules.reading import default_text
from cogward_policy.rules.review import review
from cogward_proto import policies as proto
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.policies import FindPolicy, PolicyCheck, PolicyDraft, SavedPolicy, SavePolicy
from cogward_views import policies
from cogward_views.edits.policies import save


@handles(proto.GET_POLICY)
async def get_policy(node: Node, caller: Caller, asked: FindPolicy) -> SavedPolicy:
    found = await policies.saved(node.db, caller.workspace, asked.version)
    if caller.workspace:
        return found
    problem = node.part(WatchedFile).problem if asked.version is None else None
    return msgspec.structs.replace(found, text=found.text or default_text(), problem=problem)


@handles(proto.SAVE_POLICY)
async def save_policy(node: Node, caller: Caller, command: SavePolicy) -> SavedPolicy:
    if not caller.workspace and (path := node.settings.policy.path):
        raise RefusedError(
            "conflict", f"the install's policy comes from {path}; edit that file, or unset policy.path"
        )
    if command.text is not None:
        await compiled(command.text, command.name)
    async with change(node.db, caller) as tx:
        await save(tx, command.text, command.version)
    return await get_policy(node, caller, FindPolicy())


@handles(proto.CHECK_POLICY)
async def check_policy(_: Node, caller: Caller, draft: PolicyDraft) -> PolicyCheck:
    return await asyncio.to_thread(review, draft.text, draft.name, of_workspace=caller.workspace is not None)
