"""Make every read model again from the log. Running services wait meanwhile."""

import click

from cogward_cli.database import on_database
from cogward_cli.output import say
from cogward_log.rebuild import rebuild
from cogward_node.host import import_service
from cogward_proto.subjects import SERVICES


@click.command()
def command() -> None:
    for service in SERVICES:
        import_service(service)
    events = on_database(rebuild)
    say(f"Rebuilt the read models from {events:,} events.", {"events": events})
