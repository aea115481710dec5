"""List, create, change and delete a workspace's agents."""

from typing import Any, BinaryIO

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.options import given, together
from cogward_cli.output import say, table
from cogward_cli.texts import role_in
from cogward_proto.tools import Json

_SAMPLING = {"temperature": float, "top_p": float, "top_k": int, "max_tokens": int, "seed": int}


_agent_options = together(
    workspace_option,
    click.option("--role", help="What it is told that it is, and does."),
    click.option("--role-file", type=click.File("rb"), help="The same, from a file."),
    click.option("--model", help="A name from `cogward models list`."),
    click.option(
        "--tool", "tools", multiple=True, metavar="GLOB", help="Offer it only these tools; '*' for all."
    ),
    *(click.option(f"--{name.replace('_', '-')}", type=kind) for name, kind in _SAMPLING.items()),
)


def _fields(role: str | None, role_file: BinaryIO | None, tools: tuple[str, ...], **options: Any) -> Json:
    fields = given(options | {"role": role_in(role, role_file)})
    if sampling := {name: fields.pop(name) for name in _SAMPLING if name in fields}:
        fields["sampling"] = sampling
    globs = [glob.strip() for given in tools for glob in given.split(",")]
    return fields | ({"tools": None if globs == ["*"] else globs} if globs else {})


@click.group()
def command() -> None:
    pass


@command.command("list")
@workspace_option
def list_(workspace: str) -> None:
    """The orchestrator and its workers."""
    agents = connect().items(path("workspaces", workspace, "agents"))
    table(
        agents,
        {
            "name": "name",
            "model": "model",
            "tools": lambda a: "all" if a["tools"] is None else a["tools"] or "none",
            "role": "role",
        },
    )


@command.command()
@click.argument("agent")
@workspace_option
def show(agent: str, workspace: str) -> None:
    """Its model, sampling settings and whole role text."""
    found = connect().get(path("workspaces", workspace, "agents", agent))
    sampling = "".join(f", {name} {value}" for name, value in found["sampling"].items())
    say(f"{found['name']}, on {found['model']}{sampling}\n\n{found['role']}", found)


@command.command()
@click.argument("agent")
@workspace_option
def tools(agent: str, workspace: str) -> None:
    """The tools that it may use, and which of them its `tools` setting chooses."""
    found = connect().items(path("workspaces", workspace, "agents", agent, "tools"))
    table(found, {"name": "name", "chosen": "offered", "effects": "effects", "description": "description"})


@command.command()
@click.argument("name")
@_agent_options
def create(workspace: str, **options: Any) -> None:
    """A new worker, on the orchestrator's model unless another is named."""
    fields = _fields(**options)
    if "role" not in fields:
        raise click.UsageError("give it a role, with --role or --role-file")
    made = connect().post(path("workspaces", workspace, "agents"), fields)
    say(f"Created {made['name']}. To hand it work, draw a wire with `cogward wires draw`.", made)


@command.command()
@click.argument("agent")
@click.option("--name")
@_agent_options
@click.option("--reset-sampling", is_flag=True, help="Drop the sampling settings that are not named.")
def update(agent: str, workspace: str, reset_sampling: bool, **options: Any) -> None:
    """Change what is named, and keep the rest."""
    client, where, changes = connect(), path("workspaces", workspace, "agents", agent), _fields(**options)
    if reset_sampling or "sampling" in changes:
        changes["sampling"] = ({} if reset_sampling else client.get(where)["sampling"]) | changes.get(
            "sampling", {}
        )
    changed = client.patch(where, changes)
    say(f"Updated {changed['name']}.", changed)


@command.command()
@click.argument("agent")
@workspace_option
def delete(agent: str, workspace: str) -> None:
    """Delete a worker, with its wires. Its spend is kept."""
    connect().delete(path("workspaces", workspace, "agents", agent))
    say(f"Deleted {agent}.", {"deleted": agent})
