"""Print a workspace as YAML, for `cogward apply`."""

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.main import OPTIONS
from cogward_cli.output import print_json


@click.command()
@workspace_option
def command(workspace: str) -> None:
    exported = connect().get(path("workspaces", workspace, "export"))
    if OPTIONS.json:
        print_json(exported)
    else:
        click.echo(exported["text"].encode(), nl=False)  # YAML has escaped whatever could steer a terminal.
