"""Give an agent a task, and watch it work.

INTENT is the task, or - to read it from standard input. With no server running, a private one works
on the current folder. Ctrl-C cancels the run.

Exit codes: 0 done, 1 failed, 3 waits for an approval, 130 cancelled.
"""

import sys
from contextlib import suppress
from pathlib import Path

import click

from cogward_cli.client import Client, path
from cogward_cli.output import note
from cogward_cli.runs import place
from cogward_cli.runs.following import Follower, conclude
from cogward_proto.errors import RefusedError


def _mention_servers(client: Client, workspace: str) -> None:
    """A first start can take a while, and a run goes on without a server that fails."""
    for name in sorted({grant["server"] for grant in client.items(path("workspaces", workspace, "mcp"))}):
        status = client.get(path("mcp", "servers", name))["status"]
        if status == "not_started":
            note(f"Waiting for the MCP server {name} to list its tools.", dim=True)
        elif status in ("failing", "changed"):
            note(f"The MCP server {name} is {status}, so tools may be missing; see `cogward mcp list`")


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
    with suppress(RefusedError):  # A narrow token may start runs and see no servers.
        _mention_servers(client, here["id"])
    run = client.post(path("workspaces", here["id"], "runs"), {"input": text, "thread": thread})
    try:
        run = Follower(client, run["id"], patient=wait).follow()
    except KeyboardInterrupt:
        click.echo(err=True)
        run = client.post(path("runs", run["id"], "cancel"))
    return conclude(client, run)
