"""Check, explain, change and try out the rules that decide every call."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

import click
import msgspec

from cogward_boundaries import arguments as checks
from cogward_cli import local, policy_reports
from cogward_cli.client import connect, find_server, path
from cogward_cli.main import EXIT_CODES, FAILED, OPTIONS
from cogward_cli.output import Column, note, say, table, when
from cogward_cli.runs.wording import counted
from cogward_policy import examples
from cogward_policy.rules.evaluator import Policies
from cogward_policy.rules.reading import default_text, read
from cogward_policy.rules.review import review
from cogward_proto.decisions import Taint
from cogward_proto.errors import RefusedError
from cogward_proto.policy_trials import ExampleCall
from cogward_proto.tools import Json
from cogward_settings.documents import read_text

_FILE = click.Path(path_type=Path)
_scope = click.option("-w", "--workspace", help="This workspace's own policy, not the install's.")
_draft_option = click.option("--policy", "draft", type=_FILE, help="Use this file, not the policy in force.")


def _at(workspace: str | None, *parts: str) -> str:
    return path(*(("workspaces", workspace) if workspace else ()), "policy", *parts)


def _draft(file: Path) -> Json:
    return {"text": read_text(file), "name": str(file)}


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        yield from whole


def _print(lines: Iterable[str], value: object) -> None:
    say("\n".join(lines), value)


def _install_policy(file: Path | None) -> Json:
    """The file that was named, or the configured one, or the running server's policy, or the default."""
    if named := file or local.settings().policy.path:
        return _draft(Path(named))
    if client := find_server():
        found = client.get("/policy")
        if found["problem"]:
            raise RefusedError("invalid", found["problem"])
        return {"text": found["text"], "name": "the policy in force"}
    local.mention_unread(local.settings())
    return {"text": default_text(), "name": "the default policy"}


def _offline(file: Path | None) -> Policies:
    return Policies(read(**_install_policy(file)))


@click.group()
def command() -> None:
    pass


@command.command()
@click.argument("file", type=_FILE, required=False)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def check(file: Path | None, strict: bool) -> int:
    """Find errors, and rules that can never match. It needs no server."""
    policy = _install_policy(file)
    found = review(**policy)
    lines = [f"{each.severity}: {each.message}" for each in found.problems]
    if not (found.ok or OPTIONS.json):
        raise RefusedError("invalid", found.problems[0].message)
    counts = f"{counted(found.rules, 'rule')}, {counted(len(lines), 'warning')}"
    _print([*lines, f"{policy['name']} is valid: {counts}."], found)
    return EXIT_CODES["invalid"] if not found.ok else FAILED if strict and lines else 0


@command.command()
@_scope
@click.option("--at", "version", type=click.IntRange(0), metavar="VERSION", help="An earlier version.")
@click.option("--default", is_flag=True, help="The default policy, to start from. It needs no server.")
def show(workspace: str | None, version: int | None, default: bool) -> None:
    """Print the policy in force."""
    found = {"text": default_text()} if default else connect().get(_at(workspace), version=version)
    say((found["text"] or "# This workspace has no policy of its own.").rstrip("\n"), found)
    if found.get("problem"):
        note(f"warning: {found['problem']}")


@command.command()
@_scope
def history(workspace: str | None) -> None:
    """List a policy's versions, newest first."""
    columns: dict[str, Column] = {
        "version": "version",
        "saved": lambda version: when(version["saved_at"]),
        "by": "saved_by",
        "source": "source",
        "file": "path",
    }
    table(connect().items(_at(workspace, "history")), columns, "No policy has been saved.")


def _save(workspace: str | None, draft: Json, replaces: int | None) -> None:
    client = connect()
    old = client.get(_at(workspace))["version"] if replaces is None else replaces
    saved = client.put(_at(workspace), draft | {"version": old})
    say(
        f"Version {saved['version']} is in force{'; nothing changed' if saved['version'] == old else ''}.",
        saved,
    )
    for problem in client.post(_at(workspace, "check"), draft)["problems"] if draft["text"] else ():
        note(f"warning: {problem['message']}")


@command.command("set")
@click.argument("file", type=_FILE)
@_scope
@click.option(
    "--replaces", type=click.IntRange(0), metavar="VERSION", help="Fail unless this one is in force."
)
def set_(file: Path, workspace: str | None, replaces: int | None) -> None:
    """Put a policy in force at once."""
    _save(workspace, _draft(file), replaces)


@command.command()
@_scope
def reset(workspace: str | None) -> None:
    """Go back to the default policy or, in a workspace, to none of its own."""
    _save(workspace, {"text": None}, None)


def _arguments(words: tuple[str, ...]) -> Json:
    if len(words) == 1 and words[0].lstrip().startswith("{"):
        return checks.parse(words[0])
    arguments: Json = {}
    for name, equals, value in (word.partition("=") for word in words):
        if not equals:
            raise click.UsageError("give arguments as NAME=TEXT, NAME:=JSON or one JSON object")
        arguments[name.rstrip(":")] = checks.parse(f'{{"":{value}}}')[""] if name.endswith(":") else value
    return arguments


@command.command()
@click.argument("tool")
@click.argument("arguments", nargs=-1)
@click.option("-w", "--workspace", help="As in this workspace, with its policy, grants and hidden paths.")
@click.option("--agent", help="In a workspace: the agent that calls. [default: orchestrator]")
@click.option("--server", help="The MCP server that has the tool.")
@click.option("--taint", type=click.Choice(get_args(Taint)), default="none", help="Where untrusted text is.")
@_draft_option
def explain(
    arguments: tuple[str, ...], workspace: str | None, agent: str | None, draft: Path | None, **call: Any
) -> None:
    """Show why a call would be decided as it is. ARGUMENTS are NAME=TEXT, NAME:=JSON or one JSON object."""
    call["arguments"] = _arguments(arguments)
    if workspace or agent:
        body = call | {"agent": agent, "draft": draft and _draft(draft)}
        found = connect().post(_at(workspace or "default", "explain"), body)
    elif not draft and (client := find_server()):
        found = client.post("/policy/explain", call)
    else:
        found = msgspec.to_builtins(examples.explain(_offline(draft), ExampleCall(**call)))
    _print(policy_reports.explanation(found), found)


@command.command("test")
@click.argument("cases", type=_FILE)
@_draft_option
@click.option("-w", "--workspace", help="With this workspace's own policy too. This needs the server.")
def run_cases(cases: Path, draft: Path | None, workspace: str | None) -> int:
    """Decide example calls, and fail if one is not decided as expected."""
    text, name = read_text(cases), str(cases)
    if workspace:
        found = connect().post(
            _at(workspace, "test"), {"cases": text, "name": name, "draft": draft and _draft(draft)}
        )
    else:
        found = msgspec.to_builtins(examples.run_cases(_offline(draft), text, name))
    _print(policy_reports.cases(found, name), found)
    return FAILED if found["failed"] else 0


@command.command()
@click.argument("file", type=_FILE)
@_scope
@click.option("--days", type=click.FloatRange(0, min_open=True), help="Only calls of the last so many days.")
@click.option(
    "--against",
    type=click.Choice(["policy", "record"]),
    default="policy",
    show_default=True,
    help="Compare with the policy in force, or with what was decided at the time.",
)
def simulate(file: Path, workspace: str | None, **options: Any) -> None:
    """Decide the recorded calls again under a draft, and show what would change."""
    body, report = _draft(file) | options, {}
    with (
        connect().stream("POST", _at(workspace, "simulate", "stream"), json=body) as response,
        click.progressbar(
            length=1000, label="Deciding", file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as bar,
    ):
        # Not `iter_lines`, which also ends a line at U+2028 inside a string.
        for report in map(msgspec.json.decode, _lines(response.iter_bytes())):
            if "code" in report:
                raise RefusedError(report["code"], report["detail"])
            bar.update(round(report["progress"] * 1000) - bar.pos)
    if not report.get("done"):
        raise RefusedError("unavailable", "the server stopped before the simulation ended; run it again")
    _print(policy_reports.simulation(report), report)


@command.command()
@click.option(
    "--at-least", type=click.IntRange(1), default=3, show_default=True, help="Approvals behind a rule."
)
@click.option("--days", type=click.FloatRange(0, min_open=True), default=30, show_default=True)
def suggest(**options: Any) -> None:
    """Propose narrow rules for what people keep approving. It applies none."""
    found = connect().post("/policy/suggest", options)
    _print(policy_reports.suggestions(found["items"]), found)
