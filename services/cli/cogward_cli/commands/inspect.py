"""Show what an agent's model gets, part by part, against its window."""

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.main import OPTIONS
from cogward_cli.output import Column, print_json, safe, say, table
from cogward_proto.tools import Json


def _label(part: Json) -> str:
    return f"{part['name']} v{part['version']}" if "version" in part else str(part["name"])


@click.command()
@click.argument("agent", required=False)
@workspace_option
@click.option("--thread", help="With this thread's history, by its name or id.")
@click.option("--full", is_flag=True, help="Print every part's whole text.")
def command(agent: str | None, workspace: str, thread: str | None, full: bool) -> None:
    client, team = connect(), path("workspaces", workspace, "agents")
    found = client.get(team + path(agent or client.get(team)["items"][0]["name"], "prompt"), thread=thread)
    if OPTIONS.json:
        print_json(found)
        return
    if full:
        for part in found["parts"]:
            click.secho(safe(f"--- {part['kind']}: {part.get('path') or part['name']}"), bold=True)
            say(part["text"].strip("\n"))
    else:
        columns: dict[str, Column] = {
            "kind": "kind",
            "name": _label,
            "tokens": "tokens",
            "entries": "entries",
        }
        table(found["parts"], columns | {"text": "text"})
    share = f"{found['tokens'] / found['window']:.0%} of {found['model']}'s window of {found['window']:,}"
    say(f"About {found['tokens']:,} tokens: {share}.")
    if not found["fits"]:
        say("That leaves too little for a reply, so the next run trims the history first.")
