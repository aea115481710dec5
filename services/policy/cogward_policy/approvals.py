"""A person's answer. It takes the stream's lock, as cancel and start do, so the first wins."""

from datetime import UTC, datetime
from uuid import UUID

from cogward_boundaries.redaction import redact
from cogward_log import commits
from cogward_log.commits import Head, locked_run
from cogward_log.database import Db
from cogward_log.records import event_of
from cogward_node.handlers import every, handles
from cogward_node.node import Node
from cogward_proto.approvals import ANSWER_APPROVAL, AnswerApproval, Verdict
from cogward_proto.callers import SYSTEM, Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing, Text
from cogward_proto.run_events import Answer, ApprovalAnswered, ApprovalRequested
from cogward_proto.runs import LIVE, RUN_MOVED, WAKE_RUN, Live, RunRef

_ASKED = """
    select a.run, a.workspace, a.status, policy.may_answer($2, a) as may_answer, e.type, e.data,
        (select body from log.contents where event = a.event), (select version from runner.leases where run = a.run)
    from policy.approvals a join log.events e on e.id = a.event where a.id = $1"""


def answer_to(asked: ApprovalRequested, status: str, verdict: Verdict, now: datetime) -> Answer | None:
    """None for an answer that was given already: a request retried after a timeout must not fail."""
    answer: Answer = "approved" if verdict.allow else "rejected"
    if asked.content is None:
        if verdict.allow or status != "pending":
            raise RefusedError("conflict", "this call was forgotten; it can only be rejected")
    elif verdict.digest != asked.content.digest:
        raise RefusedError("conflict", "this is not the call you reviewed; reload it")
    if status == answer:
        return None
    if status != "pending":
        raise RefusedError("conflict", f"this approval is already {status}")
    if now > asked.expires_at:
        raise RefusedError("conflict", "this approval has expired; ask the agent again")
    return answer


async def _record(db: Db, caller: Caller, approval: UUID, verdict: Verdict | None) -> tuple[Head, bool]:
    """The run's head, and whether the answer stands. It does not if the stream moved meanwhile."""
    row = await db.fetchrow(_ASKED, approval, caller.user)
    if row is None or caller.workspace not in (None, row["workspace"]):
        raise RefusedError("not_found", "there is no such approval")
    head, status = Head(row["run"], row["workspace"], row["version"]), row["status"]
    asked: ApprovalRequested = event_of(row["type"], row["data"], row["body"])
    if verdict and not row["may_answer"]:
        who = " and ".join(asked.approvers) or "requester"
        raise RefusedError("forbidden", f"this approval is not yours to answer; it is for: {who}")
    expired: Answer | None = "expired" if status == "pending" else None
    answer = answer_to(asked, status, verdict, datetime.now(UTC)) if verdict else expired
    if answer is None:
        return head, True
    answered = ApprovalAnswered(
        run=asked.run,
        call=asked.call,
        approval=approval,
        answer=answer,
        by=caller.user,
        method=caller.method,
        content=Text(redact(verdict.note)) if verdict and verdict.note else None,
    )
    new = commits.drafts([answered], head.run, Caller(user=caller.user, workspace=head.workspace))
    ((accepted, _),) = await commits.commit(db, [(head, new)])
    return head, accepted


async def _settle(node: Node, caller: Caller, approval: UUID, verdict: Verdict | None) -> None:
    """With no verdict, the approval expires. A parked run stands still, so its lock is seldom waited for."""
    head, stands = await _record(node.db, caller, approval, verdict)
    run = head.run
    if not stands:
        async with locked_run(node.db, run) as locked:
            _, stands = await _record(locked.db, caller, approval, verdict)
            assert stands
    await node.bus.send(WAKE_RUN, SYSTEM, RunRef(run))
    await node.bus.tell(RUN_MOVED, "run", RunRef(run))
    await node.bus.tell(LIVE, f"{head.workspace}.{run}", Live(run))


@handles(ANSWER_APPROVAL)
async def answer_approval(node: Node, caller: Caller, command: AnswerApproval) -> Nothing:
    await _settle(node, caller, command.approval, command.verdict)
    return Nothing()


@every(1)
async def expire_approvals(node: Node) -> None:
    query = "select id from policy.approvals where status = 'pending' and expires_at < now() limit 500"
    for (approval,) in await node.db.fetch(query):
        await _settle(node, SYSTEM, approval, None)
