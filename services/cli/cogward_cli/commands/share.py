"""Share a workspace with teams, or hand it to another owner."""

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.output import say


@click.command()
@workspace_option
@click.argument("teams", nargs=-1)
@click.option("--view", is_flag=True, help="The teams may look, but not work.")
@click.option("--stop", is_flag=True, help="End the shares with the teams.")
@click.option("--owner", metavar="USER", help="Hand the workspace to this user.")
def command(workspace: str, teams: tuple[str, ...], view: bool, stop: bool, owner: str | None) -> None:
    """Share a workspace with TEAMS, to work in it. With none, show who it is shared with."""
    if (view and stop) or ((view or stop) and not teams):
        raise click.UsageError("name the teams, with either --view or --stop")
    client, here = connect(), path("workspaces", workspace)
    for team in teams:
        if stop:
            client.delete(here + path("shares", team))
        else:
            client.put(here + path("shares", team), {"access": "view" if view else "work"})
    found = client.put(f"{here}/owner", {"user": owner}) if owner else client.get(f"{here}/shares")
    shares = [f"  {share['team']} may {share['access']}" for share in found["shares"]]
    say(
        "\n".join([f"{found['name']} belongs to {found['owner']}.", *(shares or ["  It is not shared."])]),
        found,
    )
