"""List, export and verify the audit."""

import re
import sys
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO
from uuid import UUID

import click
import msgspec

from cogward_cli import local
from cogward_cli.client import Client, connect, path
from cogward_cli.main import FAILED
from cogward_cli.options import together
from cogward_cli.output import say, table
from cogward_cli.runs.wording import counted
from cogward_proto.audit import Checkpoint, Verification
from cogward_proto.errors import RefusedError

_MOMENT = click.DateTime(["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S%z"])
_filtered = together(
    click.option("-w", "--workspace", help="Its name, or its id if it has been deleted."),
    click.option("--run", "run_id", type=click.UUID),
    click.option("--actor", help="A person's name or id."),
    click.option("--kind", type=click.Choice(["call", "run", "change"])),
    click.option("--tool"),
    click.option("--decision", type=click.Choice(["ALLOW", "PROMPT", "DENY"], case_sensitive=False)),
    click.option("--since", type=_MOMENT, metavar="TIME", help="Such as 2027-01-31T09:00, in local time."),
    click.option("--until", type=_MOMENT, metavar="TIME"),
)


def _id_of(client: Client, noun: str, reference: str | None) -> str | None:
    if reference is None or re.fullmatch(r"[0-9a-f-]{36}", reference):
        return reference
    if found := next(
        (item["id"] for item in client.items(path(f"{noun}s")) if item["name"] == reference), None
    ):
        return str(found)
    raise RefusedError("not_found", f"there is no {noun} {reference!r}; if it has been deleted, give its id")


def _query(client: Client, workspace: str | None, actor: str | None, **filters: Any) -> dict[str, Any]:
    times = {k: v.astimezone().isoformat() for k, v in filters.items() if isinstance(v, datetime)}
    return (
        filters
        | times
        | {"workspace_id": _id_of(client, "workspace", workspace), "actor_id": _id_of(client, "user", actor)}
    )


@click.group()
def command() -> None:
    pass


@command.command("list")
@_filtered
@click.option("--limit", type=click.IntRange(1), default=30, show_default=True)
def list_(limit: int, **filters: Any) -> None:
    """Show the newest records."""
    client = connect()
    columns: dict[str, Any] = {
        "time": lambda record: (
            f"{datetime.fromisoformat(record['timestamp']).astimezone():%Y-%m-%d %H:%M:%S}"
        ),
        "who": lambda record: (record["actor"] or {}).get("name"),
        "workspace": lambda record: (record["workspace"] or {}).get("name"),
        "what": lambda record: record["tool_name"] or record["event"],
        "decision": lambda record: (record["policy_decision"] or {}).get("action"),
        "outcome": lambda record: (
            (record["execution_result"] or {}).get("outcome") or record["details"].get("status")
        ),
        "call": "call_id",
    }
    table(islice(client.items("/audit", **_query(client, **filters)), limit), columns, "No records.")


@command.command()
@_filtered
def export(**filters: Any) -> None:
    """Write JSON Lines to standard output. With no filter, they can be verified offline."""
    client = connect()
    with client.stream("GET", "/audit/export", _query(client, **filters)) as response:
        for chunk in response.iter_bytes():
            sys.stdout.buffer.write(chunk)


@command.command()
def checkpoint() -> None:
    """Print a signed checkpoint of the log, to keep somewhere else."""
    click.echo(msgspec.json.encode(connect().post("/audit/checkpoints")))


def _public_key(given: str) -> str:
    key = (Path(given).read_text("utf-8-sig", "replace") if Path(given).is_file() else given).strip().lower()
    if not re.fullmatch(r"[0-9a-f]{64}", key):
        raise RefusedError("invalid", "--key takes the public key as 64 hex digits, or the file audit.pub")
    return key


def _verify_file(file: BinaryIO, key: str | None, given: list[Checkpoint]) -> tuple[Verification, str]:
    from cogward_log.checkpoints import parse_checkpoints  # noqa: PLC0415
    from cogward_views.audit.offline import verify_lines  # noqa: PLC0415

    settings = local.settings()
    if key or given:
        return verify_lines(file, key, given, complete=True), ""
    if not settings.public_key_file.exists():
        note = " The key came from the file itself: compare it with the install's audit.pub, or pass --key."
        return verify_lines(file, None, [], complete=False), note
    copies = settings.checkpoints_file
    own = parse_checkpoints(copies.read_bytes(), str(copies)) if copies.exists() else []
    found = verify_lines(file, _public_key(str(settings.public_key_file)), own, complete=False)
    return found, "" if found.ok else " If the file is from another install, pass its key with --key."


@command.command()
@click.argument("file", type=click.File("rb"), required=False)
@click.option(
    "--key", help="The public key, or a file that holds it. [default: audit.pub in the data folder]"
)
@click.option(
    "--checkpoint", "checkpoints", type=click.File("rb"), help="Checkpoints that were kept elsewhere."
)
def verify(file: BinaryIO | None, key: str | None, checkpoints: BinaryIO | None) -> None:
    """Verify the live log or, offline, an export. Exits with 1 and names the first bad record."""
    from cogward_log.checkpoints import parse_checkpoints  # noqa: PLC0415

    given = parse_checkpoints(checkpoints.read(), checkpoints.name) if checkpoints else []
    key, note = key and _public_key(key), ""
    if file:
        found, note = _verify_file(file, key, given)
    else:
        with connect().stream(
            "POST", "/audit/verify", json=msgspec.to_builtins({"checkpoints": given}), timeout=3600
        ) as reply:
            found = msgspec.json.decode(reply.read(), type=Verification)
        if found.ok and key not in (None, found.key):
            found = msgspec.structs.replace(
                found, ok=False, problem=f"it is signed by another key, {found.key}"
            )
    if not found.ok:
        say(f"The audit does NOT verify: {found.problem}.{note}", found)
        raise click.exceptions.Exit(FAILED)
    covered = f"{counted(found.events, 'event')}, {counted(found.checkpoints, 'checkpoint')}"
    say(f"The audit verifies: {covered}, key {found.key}.{note}", found)


@command.command()
@click.argument("call", type=click.UUID)
def erase(call: UUID) -> None:
    """Erase the arguments in a call's audit record, for good. The erasure is itself recorded."""
    connect().post(path("audit", "calls", call, "erase"))
    say("Erased.", {"erased": call})
