"""Put a backup into an empty data folder and database."""

import gzip
import tarfile
import zlib
from typing import BinaryIO

import click

from cogward_cli import local
from cogward_cli.backups.parts import Part, only_option
from cogward_cli.backups.restoring import restore
from cogward_cli.embedded.folder import owning
from cogward_cli.output import say
from cogward_proto.errors import RefusedError


@click.command()
@click.argument("file", type=click.File("rb"))
@only_option
def command(file: BinaryIO, only: tuple[Part, ...]) -> None:
    settings = local.settings()
    try:
        with owning(settings), gzip.open(file) as packed, tarfile.open(fileobj=packed, mode="r|") as tar:
            manifest, ended = restore(settings, tar, packed, only)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise RefusedError("invalid", f"{file.name} is not a whole Cogward backup ({error})") from None
    say(
        f"Restored {', '.join(manifest.parts)} as of {manifest.made_at:%Y-%m-%d %H:%M} UTC. "
        f"Unfinished runs were cancelled: {ended}. Start Cogward, then run `cogward audit verify`.",
        {"parts": manifest.parts, "made_at": manifest.made_at, "cancelled_runs": ended},
    )
