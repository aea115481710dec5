"""Run one service, or several, on an existing Postgres and NATS."""

import click
import uvloop

from cogward_cli import local
from cogward_node.host import host
from cogward_proto.subjects import SERVICES, Service


@click.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(SERVICES))
@click.option("--listen", metavar="HOST:PORT", help="Where the gateway serves.")
def command(names: tuple[Service, ...], listen: str | None) -> None:
    uvloop.run(host([name for name in SERVICES if name in names], local.settings(listen=listen)))
