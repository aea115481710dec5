"""What a route works with."""

from typing import Annotated, Any, TypeVar

from litestar import Request, WebSocket
from litestar.connection import ASGIConnection
from litestar.exceptions.http_exceptions import InternalServerException, RequestEntityTooLarge
from litestar.params import QueryParameter
from litestar.types import Empty

from cogward_gateway.bodies import Bodies, check_json
from cogward_log.database import Pool
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.limits import MAX_PAGE, SMALL_BODY
from cogward_proto.messages import MAX_LABEL
from cogward_proto.subjects import Endpoint

Q = TypeVar("Q")
R = TypeVar("R")

Connection = ASGIConnection[Any, Any, Any, Any]
Limit = Annotated[int, QueryParameter(ge=1, le=MAX_PAGE)]
Cursor = Annotated[str | None, QueryParameter(max_length=MAX_LABEL, pattern=r"^[^\x00]*$")]
After = Annotated[int, QueryParameter(ge=0, le=2**62)]


def node_of(connection: Connection) -> Node:
    return connection.app.state.node  # type: ignore[no-any-return]


class _Signed(Connection):
    __slots__ = ()

    @property
    def node(self) -> Node:
        return node_of(self)

    @property
    def db(self) -> Pool:
        return self.node.db

    @property
    def caller(self) -> Caller:
        """Set by the route's guard, with the workspace that the path names or implies."""
        return self.scope["state"]["caller"]  # type: ignore[no-any-return]

    async def ask(self, endpoint: Endpoint[Q, R], command: Q, at: str | int | None = None) -> R:
        return await self.node.bus.ask(endpoint, self.caller, command, at)


class ApiRequest(Request[Any, Any, Any], _Signed):
    __slots__ = ()

    async def body(self) -> bytes:
        try:
            if self._body is Empty and not 0 <= (self.content_length or -1) <= SMALL_BODY:
                self._body = await self.node.part(Bodies).read(self.stream())
            return await super().body()
        except RequestEntityTooLarge:
            most = self.route_handler.resolve_request_max_body_size()
            raise RefusedError("too_large", f"this request's body has at most {most:,} bytes") from None
        except InternalServerException:
            raise RefusedError("invalid", "the client left before its request was whole") from None

    async def json(self) -> Any:
        check_json(await self.body())
        return await super().json()


class ApiSocket(WebSocket[Any, Any, Any], _Signed):
    __slots__ = ()
