"""Get back in as an admin, from the machine that holds the database's login."""

import click
import msgspec

from cogward_cli import local
from cogward_cli.database import on_database
from cogward_cli.embedded.folder import running_url
from cogward_cli.output import say
from cogward_gateway.first_admin import recover


@click.command()
@click.argument("user", required=False)
def command(user: str | None) -> None:
    """Make USER, by default the first admin, an enabled admin, and print a sign-in link. It is audited."""
    settings = local.settings()
    settings = msgspec.structs.replace(settings, public_url=settings.public_url or running_url(settings))
    link = on_database(lambda pool: recover(pool, settings, user))
    say(f"Open this within an hour, then set a new password:\n{link.url}", link)
