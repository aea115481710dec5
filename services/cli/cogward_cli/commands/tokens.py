"""Make, list and revoke API tokens."""

from typing import get_args

import click

from cogward_cli.client import connect, path
from cogward_cli.output import say, table
from cogward_proto.credentials import Scope
from cogward_proto.errors import RefusedError


@click.group()
def command() -> None:
    pass


@command.command("list")
@click.option("--everyone", is_flag=True, help="Every user's, for an admin.")
def list_(everyone: bool) -> None:
    """List your tokens."""
    table(
        connect().items("/tokens", everyone=everyone),
        {
            "id": "id",
            "name": "name",
            "user": "user",
            "scope": "scope",
            "workspaces": lambda token: "all" if token["workspaces"] is None else token["workspaces"],
            "expires": lambda token: token["expires_at"][:10],
        },
    )


@command.command()
@click.argument("name")
@click.option("--scope", type=click.Choice(get_args(Scope)), default="work", show_default=True)
@click.option(
    "-w", "--workspace", "workspaces", multiple=True, help="Keep it to this workspace; repeat it for more."
)
@click.option("--days", type=float, default=90, show_default=True, help="Until it expires.")
@click.option("--user", help="Whose token it is, for an admin. [default: yours]")
def create(name: str, scope: str, workspaces: tuple[str, ...], days: float, user: str | None) -> None:
    """Make a token and print it, this once."""
    body = {"name": name, "scope": scope, "workspaces": workspaces or None, "days": days}
    issued = connect().post(path("users", user, "tokens") if user else "/tokens", body)
    say(issued["token"], issued)


@command.command()
@click.argument("token")
def revoke(token: str) -> None:
    """Revoke a token, by id or by the name of one of yours. Its streams and runs end."""
    client = connect()
    named = [found["id"] for found in client.items("/tokens") if found["name"] == token]
    if len(named) > 1:
        raise RefusedError(
            "invalid", f"{len(named)} tokens are named {token!r}; give an id from `cogward tokens list`"
        )
    if not named and len(token) != 36:
        raise RefusedError("not_found", "you have no token of that name; see `cogward tokens list`")
    client.delete(path("tokens", named[0] if named else token))
    say(f"Revoked {token}.", {"revoked": token})
