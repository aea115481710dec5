"""List, draw and cut the wires along which agents delegate."""

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.output import say, table


@click.group()
def command() -> None:
    pass


@command.command("list")
@workspace_option
def list_(workspace: str) -> None:
    """Who may delegate to whom."""
    table(
        connect().items(path("workspaces", workspace, "wires")),
        {"from": "source", "to": "target"},
        "No wires.",
    )


@command.command()
@click.argument("source")
@click.argument("target")
@workspace_option
def draw(source: str, target: str, workspace: str) -> None:
    """Let the agent SOURCE delegate to the agent TARGET."""
    wire = connect().post(path("workspaces", workspace, "wires"), {"source": source, "target": target})
    say(f"{source} may delegate to {target}.", wire)


@command.command()
@click.argument("source")
@click.argument("target")
@workspace_option
def cut(source: str, target: str, workspace: str) -> None:
    """Stop SOURCE from delegating to TARGET, from its next call on."""
    connect().delete(path("workspaces", workspace, "wires", source, target))
    say(f"{source} may no longer delegate to {target}.", {"source": source, "target": target})
