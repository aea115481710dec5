"""Keep a library of reusable instructions, and attach them to agents."""

from typing import BinaryIO

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.output import confirm, say, table, yes_option
from cogward_cli.texts import if_version_option, show_text, text_in
from cogward_proto.context import LIBRARY


@click.group()
def command() -> None:
    pass


@command.command("list")
def list_() -> None:
    """Every instruction, with its first line."""
    columns = {"name": "name", "version": "version", "first line": "summary"}
    table(connect().items("/instructions"), columns, "The library is empty.")


@command.command()
@click.argument("name")
def show(name: str) -> None:
    """An instruction's text."""
    show_text(connect().get(path("instructions", name)))


@command.command()
@click.argument("name")
@click.argument("file", type=click.File("rb"))
@if_version_option
def save(name: str, file: BinaryIO, if_version: int | None) -> None:
    """Save FILE, or - for standard input, as a new version."""
    saved = connect().put(path("instructions", name), {"text": text_in(file), "if_version": if_version})
    say(f"Saved {name} as version {saved['version']}.", saved)


@command.command()
@click.argument("name")
@yes_option
def delete(name: str, yes: bool) -> None:
    """Erase an instruction for good, and detach it everywhere."""
    confirm(f"Erase {name} for good, and detach it from every agent?", yes)
    connect().delete(path("instructions", name))
    say(f"Erased {name}.", {"name": name})


@command.command()
@click.argument("name")
@click.argument("agent")
@workspace_option
def attach(name: str, agent: str, workspace: str) -> None:
    """Put an instruction in an agent's prompt. Later saves reach it too."""
    made = connect().post(
        path("workspaces", workspace, "bindings"), {"path": f"{LIBRARY}/{name}", "agent": agent}
    )
    say(f"Attached {name} to {agent}.", made)


@command.command()
@click.argument("name")
@click.argument("agent")
@workspace_option
def detach(name: str, agent: str, workspace: str) -> None:
    """Take an instruction out of an agent's prompt."""
    binding = {"path": f"{LIBRARY}/{name}", "agent": agent}
    connect().delete(path("workspaces", workspace, "bindings"), **binding)
    say(f"Detached {name} from {agent}.", binding)
