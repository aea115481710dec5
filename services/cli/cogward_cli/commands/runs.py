"""List runs, show their steps, watch them and cancel them."""

from itertools import islice
from typing import get_args

import click

from cogward_cli.client import Client, connect, path
from cogward_cli.main import OPTIONS
from cogward_cli.options import listing_group
from cogward_cli.output import print_json, say, table, when
from cogward_cli.runs import wording
from cogward_cli.runs.following import Follower, conclude
from cogward_cli.runs.transcript import show_past
from cogward_proto.errors import RefusedError
from cogward_proto.run_events import Ending
from cogward_proto.tools import Json

_STATUSES = ("queued", "running", "waiting", *get_args(Ending))
_which_run = click.argument("run", type=click.UUID, required=False)


def _find(client: Client, run: object) -> Json:
    found: Json | None = client.get(path("runs", run)) if run else next(client.items("/runs", limit=1), None)
    if found is None:
        raise RefusedError("not_found", "there are no runs yet; start one with `cogward run`")
    return found


command = listing_group()


@command.command("list")
@click.option("-w", "--workspace", help="Only this workspace's runs.")
@click.option("--status", type=click.Choice(_STATUSES))
@click.option("-n", "--limit", type=click.IntRange(1), default=20, show_default=True)
def list_(workspace: str | None, status: str | None, limit: int) -> None:
    """The latest runs, newest first."""
    where = path("workspaces", workspace, "runs") if workspace else "/runs"
    columns = {"id": "id", "status": "status", "workspace": "workspace"}
    table(
        islice(connect().items(where, status=status), limit),
        {**columns, "started": lambda run: when(run["created_at"]), "task": lambda run: run["input"]},
        "No runs.",
    )


@command.command()
@_which_run
def show(run: object) -> None:
    """A run with its timeline. By default, the latest."""
    client = connect()
    found = _find(client, run)
    entries = list(client.items(path("runs", found["id"], "timeline")))
    if OPTIONS.json:
        print_json(found | {"timeline": entries})
        return
    say(f"Run {found['id']} in {found['workspace']}, {when(found['created_at'])}\n")
    show_past(entries)
    error = f": {found['error']}" if found["error"] else ""
    say(f"\n{found['status'].capitalize()}{error} · {wording.spent(found['usage'])}")


@command.command()
@_which_run
def watch(run: object) -> int:
    """Follow a run to its end, asking for its approvals. Ctrl-C leaves it running.

    With --json, each timeline entry is a line.
    """
    client = connect()
    follower = Follower(client, _find(client, run)["id"], patient=True)
    return conclude(client, follower.follow(json_lines=OPTIONS.json, question=True), as_json=False)


@command.command()
@click.argument("run", type=click.UUID)
def cancel(run: object) -> None:
    """Stop a run, with all of its workers."""
    ended = connect().post(path("runs", run, "cancel"))
    say("Cancelled." if ended["status"] == "cancelled" else f"It has {ended['status']} already.", ended)
