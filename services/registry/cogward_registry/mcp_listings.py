"""The tools that MCP servers list. A server's first listing is accepted; a change waits for an admin."""

import asyncio
import logging
from uuid import UUID

import msgspec

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import INSTALL, Record
from cogward_log.transactions import change
from cogward_node.handlers import every, handles, on_start
from cogward_node.node import Node
from cogward_proto import mcp as proto
from cogward_proto.callers import SYSTEM, Caller
from cogward_proto.errors import RefusedError
from cogward_proto.mcp import McpToolsAccepted, McpToolsListed
from cogward_proto.messages import Named, Nothing, digest_of
from cogward_views import mcp, workspaces

log = logging.getLogger(__name__)

_MOST_PROBES = 4  # Of one server at once.
_DIGEST = "select digest from registry.mcp_servers where name = $1"
_FORGET = "delete from registry_private.mcp_problems where server = $1"
_UNTRIED = """select distinct g.workspace from registry.mcp_granted($1) g
    left join registry_private.mcp_problems p on p.server = $1 and p.workspace = g.workspace
    where p.at is null or p.at < now() - interval '5 s' * 2 ^ least(p.failures, 8) order by 1 limit $2"""


@handles(proto.REPORT_MCP)
async def record_listing(node: Node, _: Caller, report: proto.ReportMcpTools) -> Nothing:
    name, digest = report.server, digest_of(report.listing)
    if await node.db.fetchval(_DIGEST, name) != digest:
        async with change(node.db, SYSTEM, INSTALL) as tx:
            if (known := await tx.db.fetchval(_DIGEST, name)) != digest:
                await tx.append(McpToolsListed(server=name, digest=digest, content=report.listing))
            if known is None:
                await tx.append(McpToolsAccepted(server=name, digest=digest))
            elif known != digest:
                log.warning("the MCP server %s lists other tools than before; see `cogward mcp review`", name)
    await node.db.execute(_FORGET, name)
    return Nothing()


@handles(proto.ACCEPT_MCP)
async def accept_listing(node: Node, caller: Caller, command: proto.AcceptMcpTools) -> Nothing:
    async with change(node.db, caller, INSTALL) as tx:
        server = await mcp.server(tx.db, node.settings, command.server, admin=True)
        if server.digest != command.digest:
            raise RefusedError("conflict", "these are not the definitions that you reviewed; look again")
        if server.status == "changed":
            await tx.append(McpToolsAccepted(server=command.server, digest=command.digest))
    return Nothing()


async def _note_problem(node: Node, name: str, workspace: UUID | None, problem: str, *, slow: bool) -> None:
    log.warning("%s", problem)
    await node.db.execute(
        """insert into registry_private.mcp_problems as p values ($1, $2, $3, $4, $5) on conflict (server, workspace)
        do update set problem = $3, slow = p.slow or $5, failures = p.failures + (not $5)::integer, at = now()""",
        name, workspace or INSTALL, problem.replace("\x00", ""), node.settings.mcp.named[name].runs, slow,
    )  # fmt: skip


async def _probe(node: Node, name: str, workspace: UUID | None) -> bool:
    """Have an executor start the server and report its tools. Some servers start only among real files."""
    try:
        found = await workspaces.workspace(node.db, workspace) if workspace else None
        probe = proto.ProbeMcpServer(name, found.place if found else None)
        return (await node.bus.ask(proto.PROBE_MCP, SYSTEM, probe, found.shard if found else 0)).listed
    except RefusedError as error:
        await _note_problem(node, name, workspace, error.message, slow=False)
        return False


@handles(proto.REFRESH_MCP)
async def refresh_listing(node: Node, _: Caller, server: Named) -> Nothing:
    if not mcp.configured(node.settings, server.name).enabled:
        raise RefusedError("conflict", "this MCP server is disabled in config.yaml")
    query = "select workspace from registry.mcp_granted($1) order by 1 limit 1"
    await _probe(node, server.name, await node.db.fetchval(query, server.name))
    return Nothing()


class _Probes:
    """Each server is listed once after a start, as soon as a workspace has it."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._due = {name: set[UUID]() for name in node.settings.mcp.enabled}  # With the probes under way.

    async def begin(self) -> None:
        for name, busy in list(self._due.items()):
            most = 1 if await self._node.db.fetchval(_DIGEST, name) else _MOST_PROBES
            for (workspace,) in await self._node.db.fetch(_UNTRIED, name, most):
                if workspace not in busy and len(busy) < most and name in self._due:
                    busy.add(workspace)
                    self._node.spawn(self._run(name, workspace, busy))

    async def _run(self, name: str, workspace: UUID, busy: set[UUID]) -> None:
        node, wait = self._node, self._node.settings.mcp.wait
        probe = asyncio.create_task(_probe(node, name, workspace))
        try:
            await asyncio.wait([probe], timeout=wait)
            if not await node.db.fetchval(_DIGEST, name) and not probe.done():
                problem = f"the MCP server {name} listed no tools in {wait:g} s; runs go on without it until it does"
                await _note_problem(node, name, workspace, problem, slow=True)
            if await probe:
                self._due.pop(name, None)
                await node.db.execute(_FORGET, name)
        finally:
            probe.cancel()
            busy.discard(workspace)


@on_start()
async def try_again(node: Node) -> None:
    """The problems of a server that has never listed its tools are kept, until its command or address changes."""
    servers = node.settings.mcp.enabled
    await node.db.execute(
        """delete from registry_private.mcp_problems where server in (select name from registry.mcp_servers)
        or (server, runs) not in (select * from unnest($1::text[], $2::text[]))""",
        list(servers), [server.runs for server in servers.values()],
    )  # fmt: skip
    await node.db.execute("update registry_private.mcp_problems set at = '-infinity', failures = 0")


@every(1)
async def probe_servers(node: Node) -> None:
    await node.part(_Probes).begin()


@projects(McpToolsListed)
async def _listed(db: Db, record: Record[McpToolsListed]) -> None:
    event = record.event
    await db.execute(
        """insert into registry.mcp_servers values ($1, $2, $3)
        on conflict (name) do update set digest = $2, latest = $3""",
        event.server, event.digest, event.content and msgspec.json.encode(event.content),
    )  # fmt: skip


@projects(McpToolsAccepted)
async def _accepted(db: Db, record: Record[McpToolsAccepted]) -> None:
    await db.execute("update registry.mcp_servers set accepted = latest where name = $1", record.event.server)
