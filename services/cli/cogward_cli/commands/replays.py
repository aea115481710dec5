"""List replays, show them and cancel them."""

from itertools import islice
from uuid import UUID

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.output import say, table, when
from cogward_cli.replay_reports import show_comparison, show_replay, tally
from cogward_proto.errors import RefusedError


@click.group()
def command() -> None:
    pass


@command.command("list")
@workspace_option
@click.option("-n", "--limit", type=click.IntRange(1), default=20, show_default=True)
def list_(workspace: str, limit: int) -> None:
    """The latest replays, newest first."""
    table(
        islice(connect().items(path("workspaces", workspace, "replays")), limit),
        {
            "id": "id",
            "started": lambda replay: when(replay["created_at"]),
            "agent": "agent",
            "model": "models",
            "new role": "new_role",
            "runs": tally,
        },
        "No replays.",
    )


@command.command()
@click.argument("id_", metavar="ID", type=click.UUID)
@workspace_option
def show(id_: UUID, workspace: str) -> None:
    """A replay's summary; or, given the id of one of its runs, that run beside its original."""
    client = connect()
    try:
        found = client.get(path("runs", id_, "comparison"))
    except RefusedError as error:
        if error.code != "not_found":
            raise
        show_replay(client, client.get(path("workspaces", workspace, "replays", id_)))
    else:
        show_comparison(found)


@command.command()
@click.argument("replay", type=click.UUID)
@workspace_option
def cancel(replay: UUID, workspace: str) -> None:
    """Stop a replay. The runs that have ended keep their results."""
    ended = connect().post(path("workspaces", workspace, "replays", replay, "cancel"))
    say(f"It has ended: {tally(ended)}.", ended)
