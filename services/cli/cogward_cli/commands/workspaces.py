"""List, create, change and delete workspaces."""

from pathlib import Path

import click

from cogward_cli.client import connect, path
from cogward_cli.options import given
from cogward_cli.output import confirm, say, table, yes_option
from cogward_cli.runs.local_model import some_model
from cogward_proto.tools import Json

_root_option = click.option(
    "--root", type=click.Path(), help="An existing folder on the server, under workspace.allowed_roots."
)


def _given(root: str | None, **fields: object) -> Json:
    fields["root"] = root and str(Path(root).expanduser().absolute())
    return given(fields)


@click.group()
def command() -> None:
    pass


@command.command("list")
def list_() -> None:
    """Those that you may see."""
    columns = {"name": "name", "folder": "root", "description": "description"}
    table(
        connect().items("/workspaces"), columns, "No workspaces; make one with `cogward workspaces create`."
    )


@command.command()
@click.argument("workspace")
def show(workspace: str) -> None:
    """Its folder and hidden paths."""
    found = connect().get(path("workspaces", workspace))
    lines = [
        f"{found['name']}  {found['description']}".strip(),
        f"Id      {found['id']}",
        f"Folder  {found['root'] or 'kept by the server'}",
        f"Hidden  {' '.join(found['hidden'])}",
    ]
    say("\n".join(lines), found)


@command.command()
@click.argument("name")
@click.option("--model", help="The orchestrator's model. [default: the catalog's first]")
@click.option("--description")
@_root_option
def create(name: str, model: str | None, description: str | None, root: str | None) -> None:
    """A new workspace, with its orchestrator."""
    client = connect()
    model = model or some_model(client)
    made = client.post("/workspaces", _given(root, name=name, model=model, description=description))
    say(f'Created {name}, on {model}. Give it a task: cogward run -w {name} "..."', made)


@command.command()
@click.argument("workspace")
@click.option("--name")
@click.option("--description")
@_root_option
@click.option("--detach", is_flag=True, help="Let the server keep its files, instead of a folder.")
@click.option("--hide", multiple=True, metavar="PATTERN", help="Hide these paths from every tool.")
@click.option("--unhide", multiple=True, metavar="PATTERN")
def update(
    workspace: str,
    root: str | None,
    detach: bool,
    hide: tuple[str, ...],
    unhide: tuple[str, ...],
    **fields: str | None,
) -> None:
    """Change what is named, and keep the rest."""
    client, where = connect(), path("workspaces", workspace)
    changes = _given(root, **fields) | ({"root": None} if detach else {})
    if hide or unhide:
        patterns = dict.fromkeys([*client.get(where)["hidden"], *hide])
        changes["hidden"] = [pattern for pattern in patterns if pattern not in unhide]
    changed = client.patch(where, changes)
    say(f"Updated {changed['name']}.", changed)


@command.command()
@click.argument("workspace")
@yes_option
def delete(workspace: str, yes: bool) -> None:
    """Delete it, with the files that the server keeps. Its audit stays, and so does an attached folder."""
    client, where = connect(), path("workspaces", workspace)
    name = client.get(where)["name"]
    confirm(f"Delete the workspace {name}?", yes)
    client.delete(where)
    say(f"Deleted {name}.", {"deleted": name})
