"""Make teams and choose their members."""

from typing import Any

import click

from cogward_cli.client import connect, path
from cogward_cli.main import OPTIONS
from cogward_cli.output import confirm, print_json, say, table, yes_option


@click.group()
def command() -> None:
    pass


def _members(team: Any) -> list[str]:
    return [m["name"] + (" (lead)" if m["role"] == "team-lead" else "") for m in team["members"] or ()]


@command.command("list")
def list_() -> None:
    """List the teams, with the members of your own."""
    table(connect().items("/teams"), {"name": "name", "members": _members})


@command.command()
@click.argument("team")
def show(team: str) -> None:
    """List a team's members."""
    members = connect().get(path("teams", team))["members"]
    table(
        members or (),
        {"name": "name", "role": "role"},
        "Only its members see them." if members is None else "None.",
    )


@command.command()
@click.argument("name")
def create(name: str) -> None:
    """Make a team."""
    say(f"Made the team {name}.", connect().post("/teams", {"name": name}))


@command.command()
@click.argument("team")
@click.argument("name")
def rename(team: str, name: str) -> None:
    """Rename a team."""
    say(f"Renamed {team} to {name}.", connect().patch(path("teams", team), {"name": name}))


@command.command()
@click.argument("team")
@yes_option
def delete(team: str, yes: bool) -> None:
    """Delete a team. Its shares end."""
    confirm(f"Delete the team {team}, with its shares, budgets and limits on models?", yes)
    connect().delete(path("teams", team))
    say(f"Deleted the team {team}.", {"deleted": team})


@command.command()
@click.argument("team")
@click.argument("user")
def add(team: str, user: str) -> None:
    """Add a user to a team."""
    say(f"{user} is in {team}.", connect().put(path("teams", team, "members", user)))


@command.command()
@click.argument("team")
@click.argument("user")
def remove(team: str, user: str) -> None:
    """Take a user out of a team."""
    connect().delete(path("teams", team, "members", user))
    say(f"{user} is not in {team}.", {"removed": user})


@command.command("map")
def map_() -> None:
    """Show every user, team and workspace, with who owns, shares and belongs."""
    whole = connect().get("/access-map")
    if OPTIONS.json:
        print_json(whole)
        return
    table(whole["users"], {"user": "name", "role": "role", "teams": "teams", "disabled": "disabled"})
    click.echo()
    table(whole["teams"], {"team": "name", "members": _members}, "No teams.")
    click.echo()
    table(
        whole["workspaces"],
        {
            "workspace": "name",
            "owner": "owner",
            "shared with": lambda found: [
                f"{share['team']} ({share['access']})" for share in found["shares"]
            ],
        },
        "No workspaces.",
    )
