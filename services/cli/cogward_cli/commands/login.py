"""Sign in to a server with a password, for this shell: eval "$(cogward login URL NAME)"."""

import shlex

import click

from cogward_cli.client import Client
from cogward_cli.output import say
from cogward_cli.passwords import read_password


@click.command()
@click.argument("url")
@click.argument("name")
def command(url: str, name: str) -> None:
    if not url.startswith(("http://", "https://")):
        raise click.UsageError("the URL must start with https:// or http://")
    body = {"name": name, "password": read_password()}
    with Client(url, "none").stream("POST", "/session", json=body) as response:
        token = response.cookies["cogward_session"]
    say(
        f"export COGWARD_URL={shlex.quote(url)} COGWARD_TOKEN={shlex.quote(token)}",
        {"url": url, "token": token},
    )
