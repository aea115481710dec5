"""Start a new thread from any entry of another."""

import click

from cogward_cli.client import connect, path
from cogward_cli.output import say


@click.command()
@click.argument("entry", type=click.IntRange(1))
@click.option("--name", help="The new thread's name.")
def command(entry: int, name: str | None) -> None:
    """Start a new thread from any entry of another. `cogward inspect --thread` shows entries' numbers."""
    thread = connect().post(path("entries", entry, "fork"), {"name": name})
    say(f"Forked. Go on with `cogward run --thread {thread['id']}`.", thread)
