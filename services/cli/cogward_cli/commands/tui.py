"""Open the terminal UI."""

import sys
from pathlib import Path

import click

from cogward_cli.output import at_terminal, note
from cogward_cli.runs import place
from cogward_proto.errors import RefusedError


@click.command()
@place.named_workspace_option
@place.folder_option
def command(workspace: str | None, folder: Path | None) -> int:
    if not (at_terminal() and sys.stdout.isatty()):
        raise RefusedError("invalid", "the terminal UI needs a terminal; in a script, use `cogward run`")
    from cogward_cli.tui.app import Workbench  # noqa: PLC0415

    client, here = place.enter(workspace, folder)
    app = Workbench(client, here)
    app.run()
    if app.conversation.unfinished and client.is_private:
        note("A run is unfinished. It goes on when Cogward next starts, as with `cogward runs watch`.")
    return app.return_code or 0
