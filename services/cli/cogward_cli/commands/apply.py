"""Make a workspace match a YAML file: all of it, or none."""

from typing import Any, BinaryIO

import click

from cogward_cli.client import connect
from cogward_cli.output import at_terminal, confirm, say, yes_option
from cogward_proto.errors import RefusedError
from cogward_proto.limits import MAX_YAML, MIB

_SIGNS = {"add": "+", "change": "~", "remove": "-"}


def _text(file: BinaryIO) -> str:
    if len(data := file.read(MAX_YAML + 1)) > MAX_YAML:
        raise RefusedError("too_large", f"{file.name} is larger than {MAX_YAML // MIB} MiB")
    try:
        return data.decode()
    except UnicodeError:
        raise RefusedError("invalid", f"{file.name} is not UTF-8 text; save it as UTF-8") from None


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
    body, client = {"text": _text(file), "file": file.name[-200:], "workspace": workspace}, connect()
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
        confirm("Apply this, and erase the memory of the agents that it removes?", yes)
    elif at_terminal():
        confirm("Apply this?", yes)
    say(f"Applied to {plan['workspace']}.", client.post("/apply", body | {"digest": plan["digest"]}))
