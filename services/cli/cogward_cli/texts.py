"""Text that people give in files and arguments, and get back."""

import sys
from typing import Any, BinaryIO

import click
import msgspec

from cogward_cli.main import OPTIONS
from cogward_cli.output import print_json, safe
from cogward_proto.errors import RefusedError
from cogward_proto.tools import Json

if_version_option = click.option(
    "--if-version", type=click.IntRange(0), help="Refuse unless it is still at this version; 0 for a new one."
)


def text_in(file: BinaryIO) -> str:
    try:
        return file.read().decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise RefusedError("invalid", f"{file.name} is not UTF-8 text; save it as that") from None


def show_text(found: Json, key: str = "text") -> None:
    """Exactly as it is into a pipe or a file, so that it can be edited and saved again."""
    if OPTIONS.json:
        print_json(found)
    elif sys.stdout.isatty():
        click.echo(safe(found[key]).removesuffix("\n"))
    else:
        sys.stdout.buffer.write(found[key].encode())


def role_in(role: str | None, file: BinaryIO | None) -> str | None:
    if file and role is not None:
        raise click.UsageError("give --role or --role-file, not both")
    return text_in(file) if file else role


def json_object(text: str, what: str) -> Json:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RefusedError("invalid", f"{what} must be one JSON object: {error}") from None
