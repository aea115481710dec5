"""Waiting approvals and the chain's lag, for /metrics."""

from cogward_log.sequencer import last_seal
from cogward_node.handlers import gauges
from cogward_node.node import Node
from cogward_telemetry import metrics

_AGE = """select coalesce(
    (select extract(epoch from now() - at)::float8 from log.events where id >= $1 order by id limit 1), 0)"""


@gauges
async def measure(node: Node) -> None:
    ((waiting, oldest),) = await node.db.fetch(
        "select count(*), min(event) from policy.approvals where status = 'pending'"
    )
    metrics.APPROVALS_WAITING.set(waiting)
    metrics.APPROVAL_AGE.set(await node.db.fetchval(_AGE, oldest))
    sealed = await last_seal(node.db)
    metrics.SEALED.set(sealed.position)
    metrics.UNSEALED_AGE.set(await node.db.fetchval(_AGE, sealed.last_event + 1))
