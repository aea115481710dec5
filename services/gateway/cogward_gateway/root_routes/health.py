"""Probes."""

import asyncio

from litestar import get

from cogward_gateway.permissions import public
from cogward_gateway.requests import ApiRequest
from cogward_proto.callers import SYSTEM
from cogward_proto.messages import Nothing
from cogward_proto.subjects import PING


@get("/healthz", guards=[public])
async def healthz() -> str:
    """The gateway's process answers."""
    return "ok"


@get("/readyz", guards=[public])
async def readyz(request: ApiRequest) -> str:
    """Postgres, NATS and every service answer."""
    await request.db.fetchval("select 1")
    await asyncio.gather(*(request.node.bus.ask_once(ping, SYSTEM, Nothing()) for ping in PING.values()))
    return "ok"
