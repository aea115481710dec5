"""Copy a workspace's agents, wires, gear grants and policy to a new one."""

import click

from cogward_cli.client import connect, path
from cogward_cli.output import say


@click.command()
@click.argument("workspace")
@click.argument("name")
def command(workspace: str, name: str) -> None:
    made = connect().post(path("workspaces", workspace, "clone"), {"name": name})
    say(f"Made the workspace {name} from {workspace}.", made)
