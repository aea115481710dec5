"""Undo the file changes of a run, after showing the diff."""

import sys
from typing import Any

import click

from cogward_cli.client import connect, path
from cogward_cli.main import OPTIONS
from cogward_cli.output import say
from cogward_proto.errors import RefusedError

_WHY_NOT = {
    "changed": "it has changed since the run",
    "unsaved": "no copy could be kept",
    "undone": "it is as it was already",
}


def _show(plan: Any) -> None:
    for file in plan["files"]:
        if file["state"] == "ready":
            say(f"{file['action']} {file['path']}\n{file['diff'] or ''}".removesuffix("\n"))
        else:
            say(f"leave {file['path']}: {_WHY_NOT[file['state']]}")
    say("\n  ".join(["This cannot undo:", *plan["cannot_undo"]]))


@click.command()
@click.argument("run")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only show the diff.")
@click.option("--skip-changed", is_flag=True, help="Undo the rest where some files have changed since.")
def command(run: str, yes: bool, dry_run: bool, skip_changed: bool) -> None:
    client, where = connect(), path("runs", run, "undo")
    plan = client.get(where)
    _show(plan)
    states = {file["state"] for file in plan["files"]}
    if "changed" in states and not (skip_changed or dry_run):
        raise RefusedError("conflict", "files have changed since the run; --skip-changed undoes the others")
    if dry_run or "ready" not in states:
        say("Nothing was changed." if dry_run else "There is nothing to undo.", plan)
        return
    if not yes and (OPTIONS.json or not sys.stdin.isatty()):
        raise RefusedError("invalid", "nothing was undone; add --yes to confirm, or --dry-run to look")
    if yes or click.confirm("Undo these changes?", abort=True):
        done = client.post(where, {"digest": plan["digest"], "skip_changed": skip_changed})
        say(f"{done['output']}. To redo: cogward undo {done['id']}", done)
