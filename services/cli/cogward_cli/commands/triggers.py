"""Start runs on a schedule or from a webhook."""

from typing import Any, BinaryIO

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.options import given, together
from cogward_cli.output import confirm, say, table, when, yes_option
from cogward_cli.runs.following import Follower, conclude
from cogward_cli.texts import json_object, text_in
from cogward_proto.tools import Json

_CLEARABLE = ("thread", "callback")


@click.group()
def command() -> None:
    pass


_one = together(click.argument("name"), workspace_option)


def _at(workspace: str, *parts: str) -> str:
    return path("workspaces", workspace, "triggers", *parts)


def _schema(_: click.Context, __: click.Parameter, file: BinaryIO | None) -> Json | None:
    return None if file is None else json_object(text_in(file), "the file for --schema")


_terms = together(
    click.option("--thread", help="Run in this thread; '' for a new one each time."),
    click.option("--callback", metavar="URL", help="Told how each run ended; '' for none."),
    click.option("--cron", help="Five fields, such as '30 9 * * MON-FRI', or @daily."),
    click.option("--timezone", help="Of the schedule, such as Europe/Berlin. [default: UTC]"),
    click.option("--catch-up/--no-catch-up", default=None, help="Fire once after a downtime. [default: yes]"),
    click.option(
        "--schema", "input_schema", type=click.File("rb"), callback=_schema, help="For a webhook's body."
    ),
    click.option("--per-minute", type=int, help="Deliveries that a webhook takes. [default: 60]"),
    click.option("--answers/--no-answers", default=None, help="Let a webhook's sender wait for the answer."),
)


def _given(options: Json) -> Json:
    return {name: (value or None) if name in _CLEARABLE else value for name, value in given(options).items()}


def _fires(trigger: Json) -> str:
    return f"{trigger['cron']} ({trigger['timezone']})" if trigger["cron"] else "webhook"


def _takes(hook: Json) -> str:
    body = "any text" if hook["input_schema"] is None else "JSON that fits its schema"
    answer = "; the sender gets the answer" if hook["answers"] else ""
    return f"{body}, {hook['per_minute']} times a minute{answer}"


def _show(trigger: Json) -> None:
    facts = {
        "Fires": _fires(trigger) if trigger["enabled"] else f"paused; {_fires(trigger)}",
        "Acts for": trigger["creator"],
        "Message": trigger["message"],
        "Thread": trigger["thread"],
        "Next": trigger["next_at"] and f"{when(trigger['next_at'])}, your time",
        "URL": trigger["url"],
        "Takes": trigger["url"] and _takes(trigger),
        "After a downtime": trigger["cron"]
        and ("fires once" if trigger["catch_up"] else "skips what it missed"),
        "Callback": trigger["callback"],
        "Problem": trigger["problem"],
        "Key, shown this once": trigger.get("key"),
        "Callback secret, shown this once": trigger["callback"] and trigger.get("callback_secret"),
    }
    say("\n".join([trigger["name"], *(f"  {what}: {fact}" for what, fact in facts.items() if fact)]), trigger)


@command.command("list")
@workspace_option
def list_(workspace: str) -> None:
    """List a workspace's triggers."""
    table(
        connect().items(_at(workspace)),
        {
            "name": "name",
            "fires": _fires,
            "on": "enabled",
            "acts for": "creator",
            "next": lambda trigger: when(trigger["next_at"]),
            "last": lambda trigger: when(trigger["last_fired_at"]),
            "problem": "problem",
        },
    )


@command.command()
@_one
@click.argument("message")
@_terms
def create(workspace: str, **options: Any) -> None:
    """Make a schedule, with --cron, or else a webhook. It sends MESSAGE to the orchestrator for you."""
    _show(connect().post(_at(workspace), _given(options)))


@command.command()
@_one
def show(workspace: str, name: str) -> None:
    """Show a trigger."""
    _show(connect().get(_at(workspace, name)))


@command.command()
@_one
@click.option("--message")
@_terms
def edit(workspace: str, name: str, **options: Any) -> None:
    """Change a trigger of yours."""
    _show(connect().patch(_at(workspace, name), _given(options)))


@command.command()
@_one
def pause(workspace: str, name: str) -> None:
    """Stop a trigger from firing."""
    _show(connect().patch(_at(workspace, name), {"enabled": False}))


@command.command()
@_one
def resume(workspace: str, name: str) -> None:
    """Let a paused trigger fire again, from now on."""
    _show(connect().patch(_at(workspace, name), {"enabled": True}))


@command.command()
@_one
def rekey(workspace: str, name: str) -> None:
    """Replace a trigger's key and callback secret."""
    _show(connect().post(_at(workspace, name, "key")))


@command.command()
@_one
def fire(workspace: str, name: str) -> int:
    """Start a schedule's run now. With no server running, stay with it."""
    client = connect()
    run = client.post(_at(workspace, name, "firings"))
    if client.is_private:
        return conclude(client, Follower(client, run["id"]).follow())
    say(f"Started run {run['id']}.", run)
    return 0


@command.command()
@_one
def runs(workspace: str, name: str) -> None:
    """List a trigger's latest runs, with their callbacks."""
    table(
        connect().get(_at(workspace, name, "firings"))["items"],
        {
            "run": lambda firing: firing["run"]["id"],
            "started": lambda firing: when(firing["run"]["created_at"]),
            "status": lambda firing: firing["run"]["status"],
            "callback": "callback",
            "fault": "callback_fault",
        },
    )


@command.command()
@_one
@yes_option
def delete(workspace: str, name: str, yes: bool) -> None:
    """Delete a trigger. Its runs stay."""
    confirm(f"Delete the trigger {name}?", yes)
    connect().delete(_at(workspace, name))
    say(f"Deleted {name}.", {"deleted": name})
