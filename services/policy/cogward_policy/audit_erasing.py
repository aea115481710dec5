"""An admin erases a call's audit text. The record stays, and so does the fact of the erasure."""

from cogward_log.sequencer import seal
from cogward_log.transactions import transaction
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_policy.audit_file import AuditFile
from cogward_proto.audit import ERASE_AUDIT_TEXT, AuditTextErased, EraseAuditText
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing
from cogward_views.audit.listing import decisions_of

# A call's id is ordered by time, so its run is among those that had begun by then and not long ended.
_RUNS = """select id, workspace from runner.runs
    where created_at <= to_timestamp($1::float8 + 60) and (finished_at is null or finished_at >= to_timestamp($1 - 60))
        and exists (select from log.events e where e.stream = runs.id and e.type = 'call.requested.v1'
            and e.data->>'call' = $2)"""


@handles(ERASE_AUDIT_TEXT)
async def erase_audit_text(node: Node, caller: Caller, command: EraseAuditText) -> Nothing:
    minted = min((command.call.int >> 80) / 1000, 2**35)
    if (row := await node.db.fetchrow(_RUNS, minted, str(command.call))) is None:
        raise RefusedError("not_found", "there is no such call")
    async with transaction(node.db, Caller(user=caller.user, workspace=row["workspace"])) as tx:
        events, finished = await decisions_of(tx.db, row["id"], command.call)
        if not finished:
            raise RefusedError("conflict", "this call has no result yet; answer or cancel it first")
        searches = await tx.db.fetch("select event from egress.searches where call = $1", command.call)
        await tx.erase([*events, *(row["event"] for row in searches)])
        await tx.append(AuditTextErased(run=row["id"], call=command.call))
    await seal(node.db)
    await node.part(AuditFile).catch_up()
    return Nothing()
