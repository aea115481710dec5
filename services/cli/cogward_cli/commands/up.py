"""Start Cogward on this machine, with its own Postgres and NATS."""

import click

from cogward_cli import local
from cogward_cli.embedded.supervisor import Supervisor


def _announce(server: Supervisor) -> None:
    click.echo(f"Cogward is ready at {server.settings.url}, with its data in {server.settings.data_folder}.")
    if link := server.request("POST", "/api/v1/sign-in-links"):
        click.echo(f"Sign in, once: {link['url']}")


@click.command()
@click.option("--listen", metavar="HOST:PORT", help="Where to serve. [default: 127.0.0.1:8710]")
@click.option("--split", is_flag=True, help="Give each service a process of its own.")
@click.option("--runners", type=click.IntRange(1, 64), default=1, help="How many runner processes.")
def command(listen: str | None, split: bool, runners: int) -> None:
    Supervisor(local.settings(listen=listen), split=split, runners=runners).run(_announce)
