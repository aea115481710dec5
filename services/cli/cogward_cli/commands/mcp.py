"""List MCP servers, review their tools, and grant them to workspaces."""

import json
from typing import Any

import click

from cogward_boundaries.diffs import hunks
from cogward_cli import local
from cogward_cli.client import connect, find_server, path, workspace_option
from cogward_cli.embedded import private
from cogward_cli.main import OPTIONS
from cogward_cli.output import at_terminal, say, table
from cogward_proto.errors import RefusedError

_agent_option = click.option("--agent", help="For this agent alone, not the whole workspace.")


def _configured() -> list[dict[str, Any]]:
    local.mention_unread(settings := local.last_settings())
    return [
        {
            "name": name,
            "transport": "stdio" if server.command else "http",
            "runs": server.runs,
            "network": server.network or settings.sandbox == "subprocess",
            "untrusted": server.untrusted,
            "status": "not_started" if server.enabled else "disabled",
        }
        for name, server in settings.mcp.named.items()
    ]


def _show_servers(servers: list[Any]) -> None:
    columns: dict[str, Any] = {name: name for name in ("name", "transport", "status", "network", "untrusted")}
    columns |= {"tools": lambda server: len(server.get("tools", ())) or None, "runs": "runs"}
    table(servers, columns, "No MCP servers are configured; add them under mcp.servers in config.yaml.")
    for server in servers:
        if server.get("problem"):
            say(server["problem"])
        if server["status"] == "changed":
            say(f"{server['name']} has changed its tools; see `cogward mcp review {server['name']}`")


def _lines(definition: Any) -> list[str]:
    if definition is None:
        return []
    return [*definition["description"].splitlines(), *json.dumps(definition["schema"], indent=2).splitlines()]


@click.group()
def command() -> None:
    pass


@command.command("list")
def list_servers() -> None:
    """The configured servers, and which have the network. Before a first start, it reads the config."""
    if (client := find_server()) is None:
        settings = local.last_settings()
        client = connect() if settings.mcp.enabled and private.has_database(settings) else None
    _show_servers(list(client.items("/mcp/servers")) if client else _configured())


@command.command()
@click.argument("server")
def tools(server: str) -> None:
    """A server's tools, and the names by which agents call them."""
    client, where = connect(create=True), path("mcp", "servers", server)
    if (found := client.get(where))["status"] == "not_started":
        found = client.post(f"{where}/refresh")
    columns: dict[str, Any] = {"name": "name", "alias": "alias", "state": "state"}
    columns["description"] = lambda tool: (tool["accepted"] or tool["latest"])["description"]
    table(found["tools"], columns, found["problem"] or "It has listed no tools.")


@command.command()
@click.argument("server")
def refresh(server: str) -> None:
    """Start a server if need be, and list its tools again."""
    found = connect(create=True).post(path("mcp", "servers", server, "refresh"))
    if found["problem"]:
        raise RefusedError("unavailable", found["problem"])
    _show_servers([found])


@command.command()
@click.argument("server")
@click.option("--accept", "digest", metavar="DIGEST", help="Accept the definitions with this digest.")
def review(server: str, digest: str | None) -> None:
    """Show how a server's tools have changed, and accept them."""
    client, where = connect(), path("mcp", "servers", server)
    if digest is None:
        found = client.get(where)
        if found["status"] != "changed":
            say("Nothing has changed.", found)
            return
        for tool in (tool for tool in found["tools"] if tool["state"] != "accepted"):
            changes = hunks(_lines(tool["accepted"]), _lines(tool["latest"]))
            say(
                "\n".join(
                    [f"{tool['state']}: {tool['name']}", *(line.removesuffix("\n") for line in changes)]
                )
            )
        digest = found["digest"]
        if OPTIONS.json or not at_terminal() or not click.confirm("Accept these definitions?"):
            say(f"To accept them: cogward mcp review {server} --accept {digest}", found)
            return
    say("Accepted.", client.post(f"{where}/accept", {"digest": digest}))


@command.command()
@workspace_option
def grants(workspace: str) -> None:
    """The servers that a workspace and its agents have."""
    columns: dict[str, Any] = {"server": "server", "agent": lambda grant: grant["agent"] or "(all)"}
    table(connect().items(path("workspaces", workspace, "mcp")), columns)


@command.command()
@click.argument("server")
@_agent_option
@workspace_option
def grant(server: str, agent: str | None, workspace: str) -> None:
    """Give a server's tools to a workspace, or to one agent."""
    given = connect().post(path("workspaces", workspace, "mcp"), {"server": server, "agent": agent})
    say(f"Granted {server} to {agent or workspace}.", given)


@command.command()
@click.argument("server")
@_agent_option
@workspace_option
def revoke(server: str, agent: str | None, workspace: str) -> None:
    """Take a server's tools away again."""
    connect().delete(path("workspaces", workspace, "mcp", server), agent=agent)
    say(f"Revoked {server} from {agent or workspace}.", {"server": server, "agent": agent})
