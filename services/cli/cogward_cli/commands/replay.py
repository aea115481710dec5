"""Do recorded runs again on another model or role, with no side effects."""

from typing import Any, BinaryIO
from uuid import UUID

import click

from cogward_cli.client import Client, connect, path
from cogward_cli.folder_workspaces import usual_workspace
from cogward_cli.main import CANCELLED, FAILED
from cogward_cli.output import note, say
from cogward_cli.replay_reports import show_replay
from cogward_cli.texts import role_in
from cogward_proto.errors import RefusedError
from cogward_proto.tools import Json


def _follow(client: Client, where: str, replay: Json) -> Json:
    told = 0
    try:
        note(f"Replay {replay['id']}. Ctrl-C cancels it.", dim=True)
        while replay["status"] == "running":
            replay = client.get(where, wait=2)
            ended = sum(run["verdict"] not in ("queued", "running") for run in replay["runs"])
            if told < ended < replay["total"]:
                note(f"{(told := ended)} of {replay['total']} replayed", dim=True)
    except KeyboardInterrupt:
        replay = client.post(f"{where}/cancel")
    return replay


@click.command()
@click.argument("runs", nargs=-1, type=click.UUID)
@click.option("--last", type=click.IntRange(1), metavar="N", help="The agent's last N runs. [default: 1]")
@click.option("--agent", help="Whose part to replay. [default: the orchestrator's]")
@click.option("--model", help="[default: each original's]")
@click.option("--role", help="A new role text. [default: each original's]")
@click.option("--role-file", type=click.File("rb"), help="The same, from a file; - is standard input.")
@click.option("--detach", is_flag=True, help="Print the replay's id, and leave it running.")
@click.option("-w", "--workspace", envvar="COGWARD_WORKSPACE", help="Its name or id; not needed with RUNS.")
def command(
    runs: tuple[UUID, ...], role_file: BinaryIO | None, detach: bool, workspace: str | None, **asked: Any
) -> int:
    """Do recorded runs again on another model or role, and compare the two.

    Tool results come from the record, and nothing runs. The model calls are real. Ctrl-C cancels.
    """
    if runs and asked["last"]:
        raise click.UsageError("give RUNS or --last, not both")
    asked |= {"runs": runs} if runs else {"last": asked["last"] or 1}
    asked["role"] = role_in(asked["role"], role_file)
    client = connect()
    if detach and client.is_private:
        raise RefusedError(
            "invalid", "--detach needs a server that stays; start `cogward up`, or leave it out"
        )
    workspace = client.get(path("runs", runs[0]))["workspace"] if runs else workspace or usual_workspace()
    replay = client.post(path("workspaces", workspace, "replays"), asked)
    if detach:
        say(replay["id"], replay)
        return 0
    replay = _follow(client, path("workspaces", workspace, "replays", replay["id"]), replay)
    show_replay(client, replay)
    return CANCELLED if "cancelled" in replay["verdicts"] else FAILED if "failed" in replay["verdicts"] else 0
