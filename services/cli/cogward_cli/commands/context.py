"""Browse, edit and bind the documents that agents remember and read."""

from typing import BinaryIO

import click

from cogward_cli.client import Client, connect, path, workspace_option
from cogward_cli.main import FAILED
from cogward_cli.output import confirm, note, say, table, when, yes_option
from cogward_cli.texts import if_version_option, show_text, text_in
from cogward_proto.errors import RefusedError, did_you_mean
from cogward_proto.tools import Json

_place = click.argument("place", metavar="PATH")
_agent = click.option("--agent", help="One agent. [default: all in the workspace]")


def _branches(client: Client, workspace: str) -> Json:
    return client.get(path("workspaces", workspace, "branches"))  # type: ignore[no-any-return]


def _whole(client: Client, workspace: str, place: str) -> str:
    first, _, rest = place.partition("/")
    if first not in (".", "shared", "agents"):
        return place
    branches = _branches(client, workspace)
    if first != "agents" or not rest:
        return f"{branches['folder']}/{rest if first == '.' else place}"
    name, _, rest = rest.partition("/")
    if name not in branches["agents"]:
        raise RefusedError("not_found", f"there is no agent {name!r}{did_you_mean(name, branches['agents'])}")
    return f"{branches['agents'][name]}/{rest}"


def _short(branches: Json, whole: str) -> str:
    """The spelling that `_whole` takes."""
    folders = {branch: f"agents/{name}" for name, branch in branches["agents"].items()}
    for folder, short in (folders | {branches["shared"]: "shared", branches["folder"]: "."}).items():
        if f"{whole}/".startswith(f"{folder}/"):
            return short + whole.removeprefix(folder)
    return f"/{whole}" if whole.partition("/")[0] in ("shared", "agents") else whole


@click.group()
def command() -> None:
    """Browse, edit and bind the documents that agents remember and read.

    A PATH that starts with shared/, agents/NAME/ or ./ is in the workspace. Any other starts at the top.
    """


@command.command()
def status() -> int:
    """Which store is in use, and whether it works."""
    found = connect().get("/context/status")
    say(f"{found['store']}: {found['problem'] or 'working'}", found)
    return 0 if found["ok"] else FAILED


@command.command()
@workspace_option
def branches(workspace: str) -> None:
    """The whole paths of the workspace's shared branch and its agents' own."""
    found = _branches(connect(), workspace)
    own = (f"agents/{name}\t{branch}" for name, branch in found["agents"].items())
    say("\n".join([f"shared\t{found['shared']}", *own]), found)


@command.command("list")
@click.argument("folder", default=".")
@workspace_option
def list_(folder: str, workspace: str) -> None:
    """The workspace's documents, or a folder's. An admin sees all with `/`."""
    client = connect()
    found, known = (
        list(client.items("/context/documents", folder=_whole(client, workspace, folder))),
        _branches(client, workspace),
    )
    lines = (f"v{document['version']}\t{_short(known, document['path'])}" for document in found)
    say("\n".join(lines) or "No documents.", {"items": found})


@command.command()
@_place
@workspace_option
@click.option("--version", type=click.IntRange(1), help="An older version.")
def show(place: str, workspace: str, version: int | None) -> None:
    """A document's text."""
    client = connect()
    show_text(client.get("/context/document", path=_whole(client, workspace, place), version=version))


@command.command()
@_place
@click.argument("file", type=click.File("rb"))
@workspace_option
@if_version_option
def save(place: str, file: BinaryIO, workspace: str, if_version: int | None) -> None:
    """Save FILE, or - for standard input, as a new version."""
    client = connect()
    body = {"path": _whole(client, workspace, place), "text": text_in(file), "if_version": if_version}
    saved = client.put("/context/document", body)
    say(f"Saved {place} as version {saved['version']}.", saved)


@command.command()
@_place
@workspace_option
@click.option("--version", type=click.IntRange(1), help="Erase only this old version.")
@if_version_option
@yes_option
def delete(place: str, workspace: str, version: int | None, if_version: int | None, yes: bool) -> None:
    """Erase a document and all its versions, for good."""
    client, what = connect(), f"version {version} of {place}" if version else place
    whole = _whole(client, workspace, place)
    confirm(f"Erase {what} for good?", yes)
    client.delete(
        path("context", "versions", version) if version else "/context/document",
        path=whole,
        if_version=if_version,
    )
    say(f"Erased {what}.", {"path": whole, "version": version})


@command.command()
@_place
@workspace_option
def history(place: str, workspace: str) -> None:
    """A document's versions, newest first."""
    client = connect()
    found = client.items("/context/versions", path=_whole(client, workspace, place))
    table(
        found, {"version": "version", "saved": lambda kept: when(kept["at"]), "by": "author", "bytes": "size"}
    )


@command.command()
@_place
@workspace_option
@click.option("--old", type=click.IntRange(1), help="[default: the version before --new]")
@click.option("--new", type=click.IntRange(1), help="[default: the current version]")
def diff(place: str, workspace: str, old: int | None, new: int | None) -> None:
    """What changed between two versions."""
    client = connect()
    show_text(client.get("/context/diff", path=_whole(client, workspace, place), old=old, new=new), "diff")


@command.command()
@click.argument("phrase")
@click.argument("folder", default=".")
@workspace_option
def search(phrase: str, folder: str, workspace: str) -> None:
    """Lines that hold a phrase, in any case."""
    client = connect()
    found = client.get("/context/search", query=phrase, folder=_whole(client, workspace, folder))
    known = _branches(client, workspace)
    lines = (f"{_short(known, match['path'])}:{match['line']}: {match['text']}" for match in found["items"])
    say("\n".join(lines) or "No line matches.", found)
    if found["truncated"]:
        note("More lines match; give a longer phrase or a folder.")


@command.command()
@workspace_option
def bindings(workspace: str) -> None:
    """What the workspace's agents read besides their own branch and the shared one."""
    client = connect()
    found, known = client.get(path("workspaces", workspace, "bindings")), _branches(client, workspace)
    lines = (f"{binding['agent'] or '(all)'}\t{_short(known, binding['path'])}" for binding in found["items"])
    say("\n".join(lines) or "No bindings.", found)


@command.command()
@_place
@workspace_option
@_agent
def bind(place: str, workspace: str, agent: str | None) -> None:
    """Put a document, or every document in a folder, in agents' prompts."""
    client = connect()
    body = {"path": _whole(client, workspace, place), "agent": agent}
    say(
        f"Bound {place} to {agent or 'all agents'}.",
        client.post(path("workspaces", workspace, "bindings"), body),
    )


@command.command()
@_place
@workspace_option
@_agent
def unbind(place: str, workspace: str, agent: str | None) -> None:
    """Remove a binding. The document stays."""
    client = connect()
    binding = {"path": _whole(client, workspace, place), "agent": agent}
    client.delete(path("workspaces", workspace, "bindings"), **binding)
    say(f"Unbound {place}.", binding)


@command.command("read-by")
@click.argument("run")
def read_by(run: str) -> None:
    """The versions that a run read."""
    found = connect().get(path("runs", run, "memory"))
    lines = (
        f"entry {read['entry_id']}\tv{document['version']}\t{document['path']}"
        for read in found["items"]
        for document in read["documents"]
    )
    say("\n".join(lines) or "It read no documents.", found)
