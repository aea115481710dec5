"""Erase timeline entries, or a whole thread, for good."""

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.output import confirm, say, yes_option
from cogward_cli.runs.threads import find_thread
from cogward_cli.runs.wording import counted


@click.command()
@click.argument("entries", nargs=-1, type=click.IntRange(1), metavar="[ENTRY]...")
@click.option("--thread", help="A whole thread, by its name or id.")
@workspace_option
@yes_option
def command(entries: tuple[int, ...], thread: str | None, workspace: str, yes: bool) -> None:
    """Erase timeline entries, or a whole thread, for good. `cogward inspect --thread` shows entries' numbers."""
    if bool(entries) == bool(thread):
        raise click.UsageError("give either entries or --thread")
    client, doomed = connect(), [path("entries", entry) for entry in entries]
    if thread:
        doomed = [path("threads", find_thread(client, workspace, thread)["id"])]
    confirm(f"Erase {f'the thread {thread}' if thread else 'this text'} and every copy of it, for good?", yes)
    erased = sum(client.delete(where)["entries"] for where in doomed)
    say(
        f"Erased {counted(erased, 'text')}." if erased else "There was no text left to erase.",
        {"entries": erased},
    )
