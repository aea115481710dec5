"""Bring the database's schema up to date."""

import click

from cogward_cli import local
from cogward_cli.database import on_database
from cogward_cli.output import say
from cogward_log.migrate import migrate


@click.command()
def command() -> None:
    applied = on_database(lambda pool: migrate(pool, local.settings()))
    say(
        f"Applied {len(applied)} migrations." if applied else "The schema is up to date.",
        {"applied": applied},
    )
