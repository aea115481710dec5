"""The install's unfinished runs, for /metrics."""

from cogward_node.handlers import gauges
from cogward_node.node import Node
from cogward_telemetry import metrics

_COUNTS = """select count(*) filter (where not started) as queued,
        count(*) filter (where started and not parked) as running, count(*) filter (where parked) as waiting,
        (select extract(epoch from now() - r.created_at)::float8 from runner.leases l join runner.runs r on r.id = l.run
            where not l.parked and not l.started and runner.is_next(l) order by l.turn limit 1) as age
    from runner.leases"""


@gauges
async def count_runs(node: Node) -> None:
    (row,) = await node.db.fetch(_COUNTS)
    for status in ("queued", "running", "waiting"):
        metrics.RUNS.labels(status).set(row[status])
    metrics.QUEUE_AGE.set(row["age"] or 0)
