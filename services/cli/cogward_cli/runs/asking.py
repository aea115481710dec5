"""Shows an approval, and asks a person at the terminal for the answer."""

import select
import sys
import termios
from contextlib import suppress

import click

from cogward_cli.client import Client, path
from cogward_cli.output import note, safe
from cogward_cli.runs import wording
from cogward_proto.errors import RefusedError
from cogward_proto.tools import Json


def _arguments(approval: Json, whole: bool) -> list[str]:
    lines = []
    for name, value in (approval["arguments"] or {}).items():
        label, text = f"  {wording.one_line(name)}:", wording.in_full(value).splitlines() or ['""']
        if len(text) == 1:
            lines.append(f"{label} {text[0]}")
        elif approval["diff"] and isinstance(value, str) and not whole:
            lines.append(f"{label} ({wording.counted(len(text), 'line')}; see the diff)")
        else:
            lines += [label, *(f"    {line}" for line in text)]
    return lines


def show(approval: Json, *, err: bool = True, whole: bool = False) -> None:
    """Every line has a bar before it, so that no argument can pass for a line of ours."""
    facts = [
        f"{name:<8} {wording.one_line(fact, 300)}" for name, fact in wording.approval_facts(approval).items()
    ]
    diff = [
        click.style(line, fg=wording.diff_colour(line)) for line in safe(approval["diff"] or "").splitlines()
    ]
    arguments = _arguments(approval, whole)
    body = [*facts, *(["Arguments", *arguments] if arguments else []), *(["", *diff] if diff else [])]
    top, bar, foot = (click.style(mark, fg="yellow") for mark in "╭│╰")
    title = click.style(f"Approval for {wording.one_line(approval['tool'])}", bold=True)
    lines = [
        f"{top} {title}",
        *(f"{bar} {line}" for line in body),
        f"{foot} {click.style(approval['id'], dim=True)}",
    ]
    click.echo("\n".join(lines), err=err)


def answer(client: Client, approval: Json, allow: bool, why: str = "") -> Json:
    verdict = {"allow": allow, "digest": approval["digest"] or "", "note": why}
    answered: Json = client.post(path("approvals", approval["id"], "decision"), verdict)
    return answered


def _typed_line(client: Client, approval: Json) -> str | None:
    """None once the approval has been answered elsewhere, or has expired."""
    while not select.select([sys.stdin], [], [], 1)[0]:
        with suppress(RefusedError):  # The server may be restarting; the approval lasts.
            if client.get(path("approvals", approval["id"]))["status"] != "pending":
                click.echo(err=True)
                return None
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line


def ask(client: Client, approval: Json) -> None:
    """Ctrl-D leaves it unanswered, with EOFError."""
    # What was typed before the call was shown is no answer to it.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    show(approval)
    while True:
        click.secho("Allow it? [y]es, [n]o [and why], [v]iew all arguments: ", bold=True, nl=False, err=True)
        if (line := _typed_line(client, approval)) is None:
            return
        word, _, why = line.strip().partition(" ")
        word = word.lower().rstrip(",.:")
        if word in ("v", "view"):
            show(approval, whole=True)
        elif word in ("y", "yes", "n", "no"):
            try:
                answer(client, approval, word.startswith("y"), why)
                return
            except RefusedError as error:
                note(error.message, fg="red")
