"""List the calls that wait for a person, and answer them."""

from itertools import islice

import click

from cogward_cli.client import Client, connect, path
from cogward_cli.main import OPTIONS
from cogward_cli.options import listing_group
from cogward_cli.output import at_terminal, print_json, say, table, when
from cogward_cli.runs import asking, wording
from cogward_cli.runs.following import Follower, conclude
from cogward_proto.errors import RefusedError

_which_approval = click.argument("approval", type=click.UUID)
_note_option = click.option("--note", default="", help="Why. The agent is told.")


command = listing_group()


@command.command("list")
@click.option("--all", "answered", is_flag=True, help="The latest 100, answered or not.")
def list_(answered: bool) -> None:
    """What waits, oldest first."""
    found = connect().items("/approvals", status=None if answered else "pending")
    columns = {name: name for name in ("id", "status", "workspace", "tool", "risk")}
    table(
        islice(found, 100 if answered else None),
        {
            **columns,
            "expires": lambda approval: when(approval["expires_at"]),
            "arguments": lambda approval: wording.arguments_in_brief(approval["arguments"]),
        },
        "Nothing waits for an approval.",
    )


@command.command()
@_which_approval
def show(approval: object) -> None:
    """One approval, with all of its arguments and its diff."""
    found = connect().get(path("approvals", approval))
    if OPTIONS.json:
        print_json(found)
    else:
        asking.show(found, err=False, whole=True)


def _cursor_to_go_on_from(client: Client, run: str) -> int | None:
    """A private server ends with this command, so the command stays with the run. Any other carries on by itself."""
    if client.is_private:
        return max(int(entry["id"]) for entry in client.items(path("runs", run, "timeline")))
    return None


def _answer(approval: object, allow: bool, note: str) -> int:
    client = connect()
    found = client.get(path("approvals", approval))
    cursor = _cursor_to_go_on_from(client, found["run_id"])
    answered = asking.answer(client, found, allow, note)
    say(f"{answered['status'].capitalize()} {wording.one_line(answered['tool'])}.", answered)
    if cursor is None:
        return 0
    return conclude(client, Follower(client, found["run_id"]).follow(cursor), as_json=False)


@command.command()
@_which_approval
@_note_option
def approve(approval: object, note: str) -> int:
    """Let the call run, once."""
    return _answer(approval, True, note)


@command.command()
@_which_approval
@_note_option
def reject(approval: object, note: str) -> int:
    """Refuse the call. The run goes on without it."""
    return _answer(approval, False, note)


@command.command()
def review() -> None:
    """Go through what you may answer, one by one, at the prompt."""
    if not at_terminal():
        raise RefusedError(
            "invalid", "this needs a terminal; use `cogward approvals approve ID` or `reject ID`"
        )
    client = connect()
    while found := next((a for a in client.items("/approvals", status="pending") if a["may_answer"]), None):
        cursor = _cursor_to_go_on_from(client, found["run_id"])
        asking.ask(client, found)
        if cursor is not None:
            conclude(client, Follower(client, found["run_id"]).follow(cursor), as_json=False)
    say("Nothing waits for you.")
