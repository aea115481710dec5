"""Give an agent a task, and watch it work.

INTENT is the task, or - to read it from standard input. With no server running, a private one works
on the current folder. Ctrl-C cancels the run.

Exit codes: 0 done, 1 failed, 3 waits for an approval, 130 cancelled.
"""

import sys
from pathlib import Path

import click

from cogward_cli.client import path
from cogward_cli.output import note
from cogward_cli.runs import place
from cogward_cli.runs.following import Follower, conclude


@click.command()
@click.argument("intent")
@place.named_workspace_option
@place.folder_option
@click.option("-t", "--thread", help="Go on with this conversation, by name or id. A new name starts one.")
@click.option("--wait", is_flag=True, help="With no terminal, wait for approvals rather than exit with 3.")
def command(intent: str, workspace: str | None, folder: Path | None, thread: str | None, wait: bool) -> int:
    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if intent == "-" else intent
    if not text.strip():
        raise click.UsageError("the task is empty")
    client, here = place.enter(workspace, folder)
    files, model = here["root"] or "kept by the server", place.orchestrator(client, here)["model"]
    note(f"Folder {files} · model {model} · workspace {here['name']}", dim=True)
    run = client.post(path("workspaces", here["id"], "runs"), {"input": text, "thread": thread})
    try:
        run = Follower(client, run["id"], patient=wait).follow()
    except KeyboardInterrupt:
        click.echo(err=True)
        run = client.post(path("runs", run["id"], "cancel"))
    return conclude(client, run)
