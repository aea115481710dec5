"""Show which sandbox is in use, and its ceilings."""

import click

from cogward_cli.client import connect
from cogward_cli.main import FAILED, OPTIONS
from cogward_cli.output import say, table


@click.command()
def command() -> int:
    status = connect().get("/sandbox")
    say(f"Sandbox: {status['summary']}", status)
    if status["enforced_by"] and not OPTIONS.json:
        columns = {"for": "for", "memory MB": "memory_mb", "processes": "processes", "cpus": "cpus"}
        table(
            [status[kind] | {"for": kind} for kind in ("gears", "commands")],
            columns | {"scratch MB": "scratch_mb"},
        )
    return 0 if status["kind"] else FAILED
