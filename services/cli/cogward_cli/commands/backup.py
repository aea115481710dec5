"""Write the database, the keys and the workspaces' files to one file, while Cogward runs."""

import gzip
import sys
import tarfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click

from cogward_cli import local
from cogward_cli.backups import writing
from cogward_cli.backups.parts import PARTS, Part, check_place, mention_left_out, only_option
from cogward_cli.database import on_database
from cogward_cli.main import INCOMPLETE
from cogward_cli.output import note
from cogward_settings.keys import private_file


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@only_option
def command(file: Path, only: tuple[Part, ...]) -> int:
    settings, parts = local.settings(), list(only or PARTS)
    check_place(settings, parts)
    target = nullcontext(sys.stdout.buffer) if str(file) == "-" else private_file(file)
    with (
        target as out,
        gzip.GzipFile("", "wb", 1, out) as packed,
        tarfile.open(fileobj=packed, mode="w|") as tar,
    ):
        writing.add_manifest(tar, parts)
        if "keys" in parts:
            writing.add_keys(tar, settings)
        if "database" in parts:
            on_database(partial(writing.add_database, tar))
        left_out = writing.add_files(tar, settings) if "files" in parts else []
        writing.add_value(tar, "end", b"")
    note(f"Backed up: {', '.join(parts)}. Keep the file as secret as the install itself.")
    mention_left_out(left_out)
    return INCOMPLETE if left_out else 0
