"""Add, change and remove users."""

from typing import Any, get_args

import click

from cogward_cli.client import connect, path
from cogward_cli.options import given
from cogward_cli.output import confirm, say, table, yes_option
from cogward_cli.passwords import read_password
from cogward_proto.callers import Role

_ROLES = click.Choice(get_args(Role))


@click.group()
def command() -> None:
    pass


def _invitation(name: str, link: Any) -> str:
    return f"This link signs {name} in once, within an hour:\n{link['url']}"


@command.command("list")
def list_() -> None:
    """List the users."""
    columns = {"name": "name", "role": "role", "teams": "teams", "oidc": "external", "disabled": "disabled"}
    table(connect().items("/users"), columns)


@command.command()
def me() -> None:
    """Show who you are signed in as."""
    user = connect().get("/me")
    say(
        f"{user['name']} ({user['role']}), by {user['method']}; teams: {', '.join(user['teams']) or 'none'}",
        user,
    )


@command.command()
@click.argument("name")
@click.option("--role", type=_ROLES, default="member", show_default=True)
@click.option("--team", "teams", multiple=True, help="A team to join; repeat it for more.")
@click.option(
    "--password", is_flag=True, help="Ask for a password, or read it from stdin, instead of making a link."
)
def add(name: str, role: str, teams: tuple[str, ...], password: bool) -> None:
    """Add a user, and print a link with which they sign in and choose a password."""
    client = connect()
    body = {
        "name": name,
        "role": role,
        "teams": teams,
        "password": read_password(new=True) if password else None,
    }
    user = client.post("/users", body)
    if password or client.get("/me")["method"] == "token":
        say(f"Added {name}.", user)
    else:
        link = client.post(path("users", user["id"], "sign-in-links"))
        say(f"Added {name}. {_invitation(name, link)}", user | {"link": link})


@command.command("set")
@click.argument("user")
@click.option("--name", help="A new name.")
@click.option("--role", type=_ROLES)
@click.option("--disable/--enable", "disabled", default=None, help="A disabled user can do nothing.")
def set_(user: str, **changes: object) -> None:
    """Change a user's name or role, or disable them."""
    saved = connect().patch(path("users", user), given(changes))
    say(f"{saved['name']}: {saved['role']}{', disabled' if saved['disabled'] else ''}.", saved)


@command.command()
@click.argument("user")
@click.option("--heir", help="Who gets their workspaces. [default: you]")
@yes_option
def remove(user: str, heir: str | None, yes: bool) -> None:
    """Remove a user. What they did stays in the audit."""
    confirm(f"Remove {user}, with their password and tokens?", yes)
    connect().delete(path("users", user), heir=heir)
    say(f"Removed {user}; their workspaces went to {heir or 'you'}.", {"removed": user})


@command.command()
@click.argument("user")
def invite(user: str) -> None:
    """Print a one-time sign-in link, as for a forgotten password."""
    link = connect().post(path("users", user, "sign-in-links"))
    say(_invitation(user, link), link)


@command.command()
@click.argument("user", required=False)
def password(user: str | None) -> None:
    """Set your password or, as an admin, another user's. Other sessions end."""
    client, current = connect(), None
    if user is None and (own := client.get("/me"))["has_password"] and own["method"] != "admin-token":
        current = read_password("Present password")
    body = {"password": read_password("New password", new=True), "current": current}
    client.put(path("users", user, "password") if user else "/me/password", body)
    say("The password is set.", {"set": True})


@command.command("sign-out")
@click.argument("user")
def sign_out(user: str) -> None:
    """End every session of a user."""
    connect().delete(path("users", user, "sessions"))
    say(f"{user} is signed out everywhere.", {"signed_out": user})
