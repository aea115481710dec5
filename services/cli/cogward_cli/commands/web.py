"""Let agents search the web, see what they searched, or switch it off."""

from functools import partial
from itertools import islice

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.output import Column, say, table, when
from cogward_proto.callers import SYSTEM
from cogward_proto.tools import Json


def _say_status(found: Json) -> None:
    say(f"{found['summary'][0].upper()}{found['summary'][1:]}.", found)


@click.group()
def command() -> None:
    pass


@command.command()
def status() -> None:
    """Say whether the web is on, and through which engines."""
    _say_status(connect().get("/web"))


@command.command()
@workspace_option
def grants(workspace: str) -> None:
    """List the agents, and whether each may search. A void grant needs `grant` again."""
    columns = {"agent": "agent", "grant": "state", "by": "granted_by", "searches in 24 h": "searches"}
    table(connect().items(path("workspaces", workspace, "web", "grants")), columns)


@command.command()
@click.argument("agent")
@workspace_option
def grant(agent: str, workspace: str) -> None:
    """Let an agent search, until its role, model or bound documents change."""
    found = connect().put(path("workspaces", workspace, "web", "grants", agent), {})
    say(f"{found['agent']} may search the web. Each query still needs approval.", found)


@command.command()
@click.argument("agent")
@workspace_option
def revoke(agent: str, workspace: str) -> None:
    """Take the web away from an agent."""
    connect().delete(path("workspaces", workspace, "web", "grants", agent))
    say(f"{agent} may not search the web.", {"agent": agent, "state": "none"})


@command.command()
@click.option("-w", "--workspace", help="Only this workspace's. Without it, this is for admins.")
@click.option("--limit", type=click.IntRange(1), default=30, show_default=True)
def searches(workspace: str | None, limit: int) -> None:
    """Show the newest searches, with who approved each."""
    found = connect().items(path(*(("workspaces", workspace) if workspace else ()), "web", "searches"))
    columns: dict[str, Column] = {
        "when": lambda search: when(search["at"]),
        "agent": "agent",
        "approved by": lambda search: f"{search['approved_by']} ({search['method']})",
        "engine": "engine",
        "results": "results",
        "query": lambda search: search["query"] or "(erased)",
    }
    table(islice(found, limit), columns, "No searches.")


@command.command()
def off() -> None:
    """Switch the web off for every agent at once. For admins."""
    _say_status(connect().post("/web/off"))


@command.command()
def resume() -> None:
    """Undo `off`. It works on the database, so run it on the server: the API cannot do this."""
    from cogward_cli.database import on_database  # noqa: PLC0415
    from cogward_egress.switch import switch  # noqa: PLC0415

    on_database(partial(switch, caller=SYSTEM, off=False))
    say(
        "The switch is lifted. The web is on if the server runs with `egress: true`.", {"switched_off": False}
    )
