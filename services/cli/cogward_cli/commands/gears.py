"""Write, review, approve and grant gears."""

from pathlib import Path
from typing import Any

import click
import msgspec

from cogward_cli.client import Client, connect, path, workspace_option
from cogward_cli.gear_files import source_of
from cogward_cli.main import FAILED, OPTIONS
from cogward_cli.output import Column, note, print_json, safe, say, table, when
from cogward_cli.sockets import socket_to
from cogward_cli.texts import json_object, text_in
from cogward_proto.tools import Json

_version_option = click.option("--version", "version", type=int, help="[default: the latest]")


def _say_state(gear: Json) -> None:
    serving = f"; version {gear['approved_version']} is in service" if gear["status"] == "approved" else ""
    waiting = (
        f"; version {gear['version']} waits for review ({gear['digest']})" if gear["pending_version"] else ""
    )
    say(f"{gear['name']} is {gear['status']}{serving}{waiting}.", gear)


@click.group()
def command() -> None:
    pass


@command.command("list")
@click.argument("words", required=False)
@click.option("--status", type=click.Choice(["pending", "approved", "disabled"]))
@click.option("--tag")
def list_(words: str | None, status: str | None, tag: str | None) -> None:
    """The catalog, or the gears that mention WORDS."""
    columns = {
        "name": "name",
        "status": "status",
        "in service": "approved_version",
        "pending": "pending_version",
    }
    more = {"runtime": "runtime", "from": "workspace", "tags": "tags", "description": "description"}
    table(connect().items("/gears", q=words, status=status, tag=tag), columns | more, "No gears.")


@command.command()
@click.argument("name")
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option("-d", "--description", help="What it does, for the model. Needed for a new gear.")
@click.option(
    "--runtime", type=click.Choice(["python", "node", "bash", "binary"]), help="[default: by suffix]"
)
@click.option("--entry", help="The file to run, in a folder. [default: main.*]")
@click.option("--schema", type=click.File("rb"), help="A file with the JSON Schema of its arguments.")
@click.option("--tag", "tags", multiple=True)
@click.option("--timeout", type=float, help="Seconds. [default: 60]")
@click.option(
    "--revise", is_flag=True, help="Add a version to a gear that exists, keeping what is not given."
)
def add(name: str, source: Path, runtime: str | None, entry: str | None, revise: bool, **given: Any) -> None:
    """Add the file or folder SOURCE to the catalog, pending."""
    client = connect()
    given["schema"] = given["schema"] and json_object(text_in(given["schema"]), "the schema")
    body = source_of(source, entry, runtime) | {key: value for key, value in given.items() if value}
    if revise:
        kept = _review(client, name, None)
        body = {key: kept[key] for key in ("description", "schema", "tags")} | body
    elif "description" not in body:
        raise click.UsageError("a new gear needs --description; to change one, add --revise")
    _say_state(
        client.post(path("gears", name, "versions"), body)
        if revise
        else client.post("/gears", body | {"name": name})
    )


def _review(client: Client, name: str, version: int | None) -> Any:
    return client.get(path("gears", name, "versions", version or client.get(path("gears", name))["version"]))


@command.command()
@click.argument("name")
@_version_option
def show(name: str, version: int | None) -> None:
    """All that an approval covers, and its digest."""
    gear = _review(connect(), name, version)
    lines = [
        f"{gear['name']}, version {gear['version']} ({gear['state'].replace('_', ' ')}): {gear['description']}",
        f"Runs:      {gear['entry']} ({gear['runtime']})",
        f"Tags:      {', '.join(gear['tags']) or '-'}",
        f"Arguments: {msgspec.json.encode(gear['schema']).decode()}",
    ]
    for file in gear["files"]:
        text = (
            f"Binary, SHA-256 {file['sha256']}" if file["content"] is None else file["content"].rstrip("\n")
        )
        lines += [
            "",
            f"--- {file['path']} ({file['size']:,} bytes)",
            *(f"  {line}" for line in text.split("\n")),
        ]
    say("\n".join([*lines, "", f"Digest: {gear['digest']}"]), gear)


@command.command()
@click.argument("name")
def versions(name: str) -> None:
    """A gear's versions."""
    columns: dict[str, Column] = {
        "version": "version",
        "state": "state",
        "saved": lambda v: when(v["created_at"]),
        "digest": "digest",
    }
    table(connect().items(path("gears", name, "versions")), columns)


@command.command()
@click.argument("name")
@click.option("--old", type=int, help="[default: the version in service]")
@click.option("--new", type=int, help="[default: the latest]")
def diff(name: str, old: int | None, new: int | None) -> None:
    """What changed between two versions."""
    found = connect().get(path("gears", name, "diff"), old=old, new=new)
    say(f"{found['diff']}\nDigest: {found['digest']}", found)


@command.command("dry-run")
@click.argument("name")
@click.argument("arguments", default="{}")
@click.option("--input", "input_files", multiple=True, metavar="PATH", help="A workspace file to copy in.")
@_version_option
@workspace_option
def dry_run(name: str, arguments: str, workspace: str, **more: object) -> int:
    """Run a gear in the sandbox with the JSON object ARGUMENTS. It writes nothing."""
    client, result = connect(), {}
    client.get(path("workspaces", workspace))  # A request explains a refusal better than a socket can.
    with socket_to(client, path("workspaces", workspace, "gears", name, "dry-run")) as socket:
        socket.send(msgspec.json.encode(more | {"arguments": json_object(arguments, "ARGUMENTS")}).decode())
        for frame in map(msgspec.json.decode, socket):
            if frame["type"] == "text" and not OPTIONS.json:
                click.echo(safe(frame["text"]), nl=False, err=frame["channel"] == "stderr")
            elif frame["type"] == "entry" and frame["entry"]["kind"] == "result":
                result = frame["entry"]
    return _conclude(result)


def _conclude(result: Json) -> int:
    details, text = result.get("details") or {}, result.get("text") or result.get("error") or "it did not end"
    if OPTIONS.json:
        print_json(result)
    for file in details.get("files", ()):
        note(f"It would write {file['path']} ({file['size']:,} bytes).")
    if result.get("status") == "ok":
        note(f"Exit status 0 after {details['elapsed_ms']} ms.", dim=True)
        return 0
    note(f"cogward: the dry run failed: {text.splitlines()[-1].strip('[]') if details else text}")
    return FAILED


@command.command()
@click.argument("name")
@click.argument("digest")
def approve(name: str, digest: str) -> None:
    """Put in service the version whose DIGEST `show` or `diff` printed."""
    _say_state(connect().post(path("gears", name, "approve"), {"digest": digest}))


@command.command()
@click.argument("name")
@click.option("--version", type=int, help="[default: the approved one before the one in service]")
def rollback(name: str, version: int | None) -> None:
    """Put a version that was once approved back in service."""
    _say_state(connect().post(path("gears", name, "rollback"), {"version": version}))


@command.command()
@click.argument("name")
def disable(name: str) -> None:
    """Take a gear out of service, and stop its calls."""
    _say_state(connect().post(path("gears", name, "disable")))


@command.command()
@click.argument("name")
def enable(name: str) -> None:
    """Undo `disable`."""
    _say_state(connect().post(path("gears", name, "enable")))


@command.command()
@click.argument("name")
@click.argument("seconds", type=float)
def timeout(name: str, seconds: float) -> None:
    """Set how long a gear may run."""
    say(f"{name} may run for {seconds:g} s.", connect().patch(path("gears", name), {"timeout": seconds}))


@command.command()
@click.argument("name")
def delete(name: str) -> None:
    """Remove a gear with its versions and grants."""
    connect().delete(path("gears", name))
    say(f"Deleted {name}.", {"name": name})


@command.command()
@click.argument("name")
@click.option("--agent", help="[default: every agent in the workspace]")
@workspace_option
def grant(name: str, agent: str | None, workspace: str) -> None:
    """Give a gear to a workspace or to one agent."""
    made = connect().post(path("workspaces", workspace, "gears"), {"gear": name, "agent": agent})
    say(f"{agent or f'Every agent in {workspace}'} has {name}, which is {made['status']}.", made)


@command.command()
@click.argument("name")
@click.option("--agent", help="[default: the grant to the whole workspace]")
@workspace_option
def revoke(name: str, agent: str | None, workspace: str) -> None:
    """Take a grant back."""
    connect().delete(path("workspaces", workspace, "gears", name), agent=agent)
    say(f"Revoked {name} from {agent or workspace}.", {"gear": name, "agent": agent})


@command.command()
@workspace_option
def grants(workspace: str) -> None:
    """Who has which gear."""
    found = connect().items(path("workspaces", workspace, "gears"))
    table(found, {"gear": "gear", "agent": lambda g: g["agent"] or "(all)", "status": "status"}, "No grants.")


@command.command()
@click.argument("name")
@click.option("--limit", default=20, show_default=True)
def runs(name: str, limit: int) -> None:
    """A gear's latest runs. --json has their output."""
    columns: dict[str, Column] = {
        "at": lambda run: when(run["at"]),
        "version": "version",
        "dry": "dry_run",
        "outcome": "outcome",
        "exit": "exit_status",
    }
    found = connect().get(path("gears", name, "runs"), limit=limit)["items"]
    table(found, columns | {"ms": "elapsed_ms", "run": "run_id"}, "No runs.")
