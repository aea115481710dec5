"""List a workspace's conversations, and read one."""

from itertools import islice

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.main import OPTIONS
from cogward_cli.output import print_json, table, when
from cogward_cli.runs.threads import find_thread
from cogward_cli.runs.transcript import show_past


@click.group()
def command() -> None:
    pass


@command.command("list")
@workspace_option
@click.option("-n", "--limit", type=click.IntRange(1), default=20, show_default=True)
def list_(workspace: str, limit: int) -> None:
    """The most recently used first. Go on with one by `cogward run --thread`."""
    found = islice(connect().items(path("workspaces", workspace, "threads")), limit)
    columns = {"id": "id", "name": "name", "runs": "runs"}
    table(
        found, {**columns, "used": lambda thread: when(thread["updated_at"]), "title": "title"}, "No threads."
    )


@command.command()
@click.argument("thread")
@workspace_option
@click.option(
    "-n", "--runs", type=click.IntRange(1, 100), default=20, show_default=True, help="How many of the latest."
)
def show(thread: str, workspace: str, runs: int) -> None:
    """A thread's messages and steps, by its name or id."""
    client = connect()
    found = find_thread(client, workspace, thread)
    entries = client.get(path("threads", found["id"], "timeline"), limit=runs)["items"]
    if OPTIONS.json:
        print_json(found | {"timeline": entries})
        return
    show_past(entries)
