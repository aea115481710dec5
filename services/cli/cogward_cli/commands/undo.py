"""Undo the file changes of a run, after showing the diff."""

from typing import Any

import click

from cogward_cli.client import connect, path
from cogward_cli.output import confirm, say, yes_option
from cogward_proto.errors import RefusedError

_WHY_NOT = {
    "changed": "it has changed since the run",
    "unsaved": "no copy of it, or of what it holds, could be kept",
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
@yes_option
@click.option("--dry-run", is_flag=True, help="Only show the diff.")
@click.option("--skip-changed", is_flag=True, help="Undo the rest where some files have changed since.")
def command(run: str, yes: bool, dry_run: bool, skip_changed: bool) -> None:
    client, where = connect(), path("runs", run, "undo")
    plan = client.get(where)
    _show(plan)
    states = {file["state"] for file in plan["files"]}
    if "changed" in states and not (skip_changed or dry_run):
        raise RefusedError("conflict", "files have changed since the run; --skip-changed undoes the others")
    if "unsaved" in states and not (dry_run or "ready" in states):
        raise RefusedError(
            "conflict", "what is left of this run's changes cannot be undone; nothing was changed"
        )
    if dry_run or "ready" not in states:
        say("Nothing was changed." if dry_run else "There is nothing that can be undone.", plan)
        return
    confirm("Undo these changes?", yes)
    done = client.post(where, {"digest": plan["digest"], "skip_changed": skip_changed})
    say(f"{done['output']}. To redo: cogward undo {done['id']}", done)
