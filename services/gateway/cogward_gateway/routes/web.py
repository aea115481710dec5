"""Web search: its switch, its grants and its record. No route turns it on."""

from litestar import delete, get, post, put
from litestar.params import FromPath, JSONBody

from cogward_gateway.permissions import admin_only, may_view, may_work, within_reach
from cogward_gateway.requests import ApiRequest, Cursor, Limit
from cogward_proto.messages import Named, Nothing, Page
from cogward_proto.web import (
    GRANT_WEB,
    REVOKE_WEB,
    SWITCH_WEB_OFF,
    GrantWeb,
    ReviewedAgent,
    WebGrant,
    WebSearch,
    WebStatus,
)
from cogward_views import agents, web

_WEB = "/workspaces/{workspace:str}/web"


@get("/web", guards=[within_reach])
async def get_web_status(request: ApiRequest) -> WebStatus:
    return await web.status(request.db, request.node.settings)


@post("/web/off", guards=[admin_only], status_code=200)
async def switch_web_off(request: ApiRequest) -> WebStatus:
    """At once, and until the operator runs `cogward web resume` on the server."""
    await request.ask(SWITCH_WEB_OFF, Nothing())
    return await web.status(request.db, request.node.settings)


@get("/web/searches", guards=[admin_only])
async def list_web_searches(
    request: ApiRequest, cursor: Cursor = None, limit: Limit = 100
) -> Page[WebSearch]:
    return await web.searches(request.db, None, cursor, limit)


@get(_WEB + "/searches", guards=[may_view])
async def list_workspace_web_searches(
    request: ApiRequest, cursor: Cursor = None, limit: Limit = 100
) -> Page[WebSearch]:
    return await web.searches(request.db, request.caller.here, cursor, limit)


@get(_WEB + "/grants", guards=[may_view])
async def list_web_grants(request: ApiRequest) -> Page[WebGrant]:
    """One item for each agent, granted or not."""
    db, here = request.db, request.caller.here
    return Page([await web.grant(db, here, agent) for agent in await agents.agents(db, here)])


@put(_WEB + "/grants/{agent:str}", guards=[may_work])
async def grant_web(request: ApiRequest, agent: FromPath[str], data: JSONBody[ReviewedAgent]) -> WebGrant:
    """This also renews a void grant."""
    return await request.ask(GRANT_WEB, GrantWeb(agent, data.fingerprint))


@delete(_WEB + "/grants/{agent:str}", guards=[may_work])
async def revoke_web(request: ApiRequest, agent: FromPath[str]) -> None:
    await request.ask(REVOKE_WEB, Named(agent))
