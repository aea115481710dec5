"""Which workspaces and agents have which MCP servers."""

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction, change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.mcp import EVERY_SERVER, GRANT_MCP, REVOKE_MCP, McpGrant, McpGranted, McpRevoked
from cogward_proto.messages import Nothing
from cogward_settings.settings import Settings
from cogward_views import agents, mcp

_SAVE = """insert into registry.mcp_grants values ($1, $2, $3, $4)
    on conflict (workspace, server, agent) do update set granted = $4"""


async def set_grant(tx: Transaction, settings: Settings, grant: McpGrant, *, granted: bool) -> McpGrant:
    if granted and not tx.caller.is_admin:
        raise RefusedError("forbidden", "only an admin can grant an MCP server")
    mcp.configured(settings, grant.server)
    agent = agents.pick(await agents.agents(tx.db, tx.caller.here), grant.agent) if grant.agent else None
    grant = McpGrant(grant.server, agent.name if agent else None)
    held = await mcp.grants(tx.db, tx.caller.here, (grant.server,))
    if not granted and agent and McpGrant(grant.server) in held:
        raise RefusedError(
            "conflict", "the whole workspace has this server; revoke that, or trim the agent's tools"
        )
    if (grant in held) != granted:
        await tx.append(
            (McpGranted if granted else McpRevoked)(server=grant.server, agent=agent.id if agent else None)
        )
    return grant


async def grant_every_server(tx: Transaction) -> None:
    """For a workspace that the operator makes on their own machine. Later servers are covered too."""
    await tx.append(McpGranted(server=EVERY_SERVER))


@handles(GRANT_MCP)
async def grant_server(node: Node, caller: Caller, grant: McpGrant) -> McpGrant:
    async with change(node.db, caller) as tx:
        return await set_grant(tx, node.settings, grant, granted=True)


@handles(REVOKE_MCP)
async def revoke_server(node: Node, caller: Caller, grant: McpGrant) -> Nothing:
    async with change(node.db, caller) as tx:
        await set_grant(tx, node.settings, grant, granted=False)
    return Nothing()


@projects(McpGranted)
async def _granted(db: Db, record: Record[McpGranted]) -> None:
    await db.execute(_SAVE, record.workspace, record.event.server, record.event.agent, True)


@projects(McpRevoked)
async def _revoked(db: Db, record: Record[McpRevoked]) -> None:
    await db.execute(_SAVE, record.workspace, record.event.server, record.event.agent, False)
