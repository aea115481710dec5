"""The API's description of itself."""

from litestar import get

from cogward_gateway.description import describe
from cogward_gateway.permissions import public
from cogward_proto.tools import Json


@get("/openapi.json", guards=[public], sync_to_thread=True)
def get_openapi() -> Json:
    return describe()
