"""Make a workspace match a YAML file: all of it, or none."""

from typing import Any, BinaryIO

import click

from cogward_cli.client import connect
from cogward_cli.output import at_terminal, confirm, say, yes_option
from cogward_settings.documents import read_from

_SIGNS = {"add": "+", "change": "~", "remove": "-"}


def _show(change: Any) -> None:
    say(f"{_SIGNS[change['action']]} {change['kind']} {change['name']}".rstrip())
    if change["action"] != "remove":
        for line in change["diff"].splitlines():
            say(f"    {line}")


@click.command()
@click.option("-f", "--file", type=click.File("rb"), required=True, help="The file, or - for stdin.")
@click.option("-w", "--workspace", help="Instead of the name in the file.")
@click.option("--dry-run", is_flag=True, help="Show the plan and change nothing.")
@yes_option
def command(file: BinaryIO, workspace: str | None, dry_run: bool, yes: bool) -> None:
    body, client = (
        {"text": read_from(file, file.name), "file": file.name[-200:], "workspace": workspace},
        connect(),
    )
    plan = client.post("/apply", body | {"dry_run": True})
    for change in plan["changes"]:
        _show(change)
    if not plan["changes"] or dry_run:
        say(
            "Nothing was changed." if plan["changes"] else f"{plan['workspace']} already matches the file.",
            plan,
        )
        return
    if any((change["action"], change["kind"]) == ("remove", "agent") for change in plan["changes"]):
        confirm("Apply this, and delete the agents that it removes?", yes)
    elif at_terminal():
        confirm("Apply this?", yes)
    say(f"Applied to {plan['workspace']}.", client.post("/apply", body | {"digest": plan["digest"]}))
