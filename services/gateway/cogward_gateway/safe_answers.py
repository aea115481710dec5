"""What every HTTP answer gets: safe headers, its time counted, and a 503 if the gateway stops first."""

import asyncio
import time
from typing import Any

import msgspec

from cogward_gateway.problems import MEDIA_TYPE, problem
from cogward_telemetry import metrics

_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; style-src 'self' 'unsafe-inline'; "
    "font-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


async def refuse(send: Any, status: int, detail: str) -> None:
    await send(
        {"type": "http.response.start", "status": status, "headers": [(b"content-type", MEDIA_TYPE.encode())]}
    )
    await send({"type": "http.response.body", "body": msgspec.json.encode(problem(status, detail))})


async def answer_safely(app: Any, scope: Any, receive: Any, send: Any) -> None:
    began, answered = time.monotonic(), scope["type"] != "http"

    async def send_safely(message: Any) -> None:
        nonlocal answered
        if message["type"] == "http.response.start":
            answered = True
            message["headers"] = [*message["headers"], *_HEADERS]
            if metrics.collecting:
                route = getattr(scope.get("route_handler"), "handler_name", "none")
                metrics.labelled(metrics.HTTP, route, message["status"]).observe(time.monotonic() - began)
        await send(message)

    try:
        await app(scope, receive, send_safely)
    except asyncio.CancelledError:
        if answered:
            raise
        await refuse(
            send, 503, "the gateway stopped before this was answered; check the result, and try again"
        )
