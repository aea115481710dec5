"""The API's description of itself."""

from litestar import get

from cogward_gateway.description import describe
from cogward_gateway.permissions import public
from cogward_gateway.requests import ApiRequest
from cogward_proto.tools import Json


@get("/openapi.json", guards=[public])
async def get_openapi(request: ApiRequest) -> Json:
    state = request.app.state
    if "description" not in state:
        state.description = describe(request.app)
    return state.description  # type: ignore[no-any-return]
