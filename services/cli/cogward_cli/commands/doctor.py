"""Say what works, and how to mend the rest.

It exits with 1 if anything is broken. With COGWARD_URL set, it checks that server instead of this machine.
"""

import os
from collections.abc import Callable, Mapping
from typing import TypeVar

import click

from cogward_cli import checkup, local
from cogward_cli.checkup import Finding, Findings
from cogward_cli.client import find_server
from cogward_cli.embedded import folder
from cogward_cli.main import FAILED, OPTIONS, runnable
from cogward_cli.output import print_json
from cogward_cli.runs.wording import one_line
from cogward_proto.errors import RefusedError

T = TypeVar("T")
_ALWAYS = {
    "Data folder": checkup.data_folder,
    "Programs": checkup.installed,
    "Servers": checkup.given_servers,
}
_WHILE_RUNNING = {
    "Sandbox": checkup.sandbox_in_use,
    "Policy": checkup.policy_in_force,
    "Model": checkup.catalog,
}
_WHILE_STOPPED = {
    "Services": checkup.could_listen,
    "Sandbox": checkup.sandbox,
    "Policy": checkup.policy_file,
    "Model": checkup.model,
}
_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "broken": ("✗", "red")}


def _tried(subject: T, checks: Mapping[str, Callable[[T], Findings]]) -> Findings:
    """A refusal already says what to do, and must not hide the other checks."""
    for name, check in checks.items():
        try:
            yield from check(subject)
        except (RefusedError, OSError) as error:
            yield Finding(name, "broken", str(error))


def _of_server(_: None) -> Findings:
    if client := find_server():
        answers = list(_tried(client, {"Services": checkup.services}))
        yield from answers
        if answers[0].state == "ok":
            yield from _tried(client, _WHILE_RUNNING)


def _of_machine(_: None) -> Findings:
    settings = local.settings()
    yield Finding("Config", "ok", settings.config or "no file, so the defaults hold")
    yield from _tried(settings, _ALWAYS)
    if folder.running_url(settings):
        yield from _tried(None, {"Services": _of_server})
    elif folder.is_owned(settings):
        yield Finding("Services", "warning", "still starting", "mend what is broken above, or wait")
    else:
        yield from _tried(settings, _WHILE_STOPPED)


@click.command()
def command() -> int:
    findings = []
    for found in _tried(
        None, {"Services": _of_server} if os.environ.get("COGWARD_URL") else {"Config": _of_machine}
    ):
        findings.append(found)
        if not OPTIONS.json:
            mark, colour = _MARKS[found.state]
            click.echo(
                f"{click.style(mark, fg=colour)} {found.name:<12} {runnable(one_line(found.says, 600))}"
            )
            if found.mend:
                click.secho(f"{'':15}→ {runnable(one_line(found.mend, 600))}", bold=True)
    if OPTIONS.json:
        print_json({"items": findings})
    return FAILED if any(found.state == "broken" for found in findings) else 0
