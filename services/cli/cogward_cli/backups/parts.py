"""The parts of a backup, and which of them belong in this place."""

from collections.abc import Collection
from typing import Literal, get_args

import click

from cogward_cli.output import note
from cogward_proto.errors import RefusedError
from cogward_settings.settings import Settings

Part = Literal["database", "keys", "files"]
PARTS: tuple[Part, ...] = get_args(Part)
FOLDERS = ("workspaces", "undo")  # Of the data folder: the part `files`.
_MOST_NAMED = 20

only_option = click.option(
    "--only",
    type=click.Choice(PARTS),
    multiple=True,
    help="Just these parts, where they lie on different machines.",
)


def check_place(settings: Settings, parts: Collection[Part]) -> None:
    """Under the chart, only an executor's data folder outlasts its pod, and no executor has the database."""
    if "files" in parts and settings.sandboxes.kubernetes.namespace and settings.secret("database_url"):
        raise RefusedError(
            "invalid",
            "the workspaces' files do not lie in this pod; "
            "give --only database --only keys here, and --only files in each executor's pod",
        )


def mention_left_out(lines: list[str]) -> None:
    if lines:
        note(
            f"The backup lacks {len(lines)} path(s) that could not be read; its left-out.json lists them:",
            fg="yellow",
        )
    for line in lines[:_MOST_NAMED]:
        note(f"  {line}")
