"""Every error as RFC 9457 problem details."""

import logging
from http import HTTPStatus

from litestar import Response
from litestar.exceptions import HTTPException, ValidationException

from cogward_boundaries.redaction import redact
from cogward_log.database import PASSING_FAULTS
from cogward_node.host import DATABASE_AWAY
from cogward_proto.errors import Code, RefusedError
from cogward_proto.messages import Message, explained

log = logging.getLogger(__name__)

STATUSES: dict[Code, int] = {
    "invalid": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "too_large": 413,
    "busy": 429,
    "internal": 500,
    "unavailable": 503,
}
MEDIA_TYPE = "application/problem+json"
_CODES = {status: code for code, status in STATUSES.items()}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}


class Problem(Message, frozen=True):
    type: str
    title: str
    status: int
    detail: str
    code: Code


def problem(status: int, detail: str) -> Problem:
    detail = redact(detail).encode(errors="replace").decode()[:2000]
    return Problem("about:blank", HTTPStatus(status).phrase, status, detail, _CODES.get(status, "invalid"))


def problem_of(error: Exception) -> Problem:
    if isinstance(error, RefusedError):
        return problem(STATUSES[error.code], error.message)
    if isinstance(error, ValidationException) and isinstance(error.extra, list):
        return problem(
            400,
            "; ".join(f"{wrong.get('key', 'body')}: {explained(wrong['message'])}" for wrong in error.extra),
        )
    if isinstance(error, HTTPException) and error.status_code < 500:
        return problem(error.status_code, error.detail)
    if isinstance(error, UnicodeError | RecursionError):
        return problem(400, "the request is not valid UTF-8 JSON, or is nested too deep")
    if isinstance(error, PASSING_FAULTS):
        return problem(503, DATABASE_AWAY)
    log.error("a request failed", exc_info=error)
    return problem(500, "the gateway failed; its log says why")


def respond(_: object, error: Exception) -> Response[Problem]:
    found = problem_of(error)
    headers = error.headers if isinstance(error, HTTPException) else _HEADERS.get(found.status)
    return Response(found, status_code=found.status, media_type=MEDIA_TYPE, headers=headers)
