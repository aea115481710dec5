"""/metrics, /healthz and /readyz of one process, on `telemetry.listen`. They hold no text and need no token."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import prometheus_client
from aiohttp import web

from cogward_log.database import PASSING_FAULTS
from cogward_node.handlers import DECLARED
from cogward_node.node import Node
from cogward_proto.errors import RefusedError
from cogward_settings.section import host_and_port
from cogward_telemetry import metrics

_MEASURE_WITHIN = 4


class _CountErrors(logging.Handler):
    def emit(self, _: logging.LogRecord) -> None:
        metrics.ERRORS.inc()


async def _measure(node: Node) -> None:
    """A scrape is answered while Postgres is away, which is when it matters most."""
    metrics.NATS_CONNECTED.labels(node.name).set(node.bus.connected)
    answered = False
    with suppress(TimeoutError, *PASSING_FAULTS):
        async with asyncio.timeout(_MEASURE_WITHIN):
            answered = node.pool is not None and await node.db.fetchval("select true")
            for refresh in DECLARED[node.name].gauges:
                await refresh(node)
    if node.pool is not None:
        metrics.DATABASE_CONNECTED.labels(node.name).set(answered)


def _application(nodes: Sequence[Node], expected: int) -> web.Application:
    async def healthz(_: web.Request) -> web.Response:
        if any(node.bus.given_up for node in nodes):
            return web.Response(text="NATS ended the connection; restart this process", status=503)
        return web.Response(text="ok")

    async def readyz(_: web.Request) -> web.Response:
        ready = len(nodes) == expected and all(node.bus.connected for node in nodes)
        return web.Response(text="ok" if ready else "not ready", status=200 if ready else 503)

    async def scrape(_: web.Request) -> web.Response:
        await asyncio.gather(*map(_measure, nodes))
        headers = {"content-type": prometheus_client.CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=prometheus_client.generate_latest(), headers=headers)

    application = web.Application()
    application.add_routes(
        [web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", scrape)]
    )
    return application


@asynccontextmanager
async def serving_probes(listen: str, nodes: Sequence[Node], expected: int) -> AsyncIterator[None]:
    """`nodes` are those that take requests now."""
    runner = web.AppRunner(_application(nodes, expected), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, *host_and_port(listen)).start()
        except OSError as error:
            message = (
                f"cannot listen on {listen} ({error.strerror}); each process needs its own telemetry.listen"
            )
            raise RefusedError("conflict", message) from None
        metrics.begin_collecting()
        logging.root.addHandler(_CountErrors(logging.ERROR))
        yield
    finally:
        await runner.cleanup()
