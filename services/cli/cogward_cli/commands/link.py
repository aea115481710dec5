"""Print a new one-time sign-in link for the web UI."""

import click

from cogward_cli.client import find_server
from cogward_cli.output import say
from cogward_proto.errors import RefusedError


@click.command()
def command() -> None:
    if (client := find_server()) is None:
        raise RefusedError("unavailable", "no server is running; `cogward up` starts one and prints a link")
    link = client.post("/sign-in-links")
    say(link["url"], link)
