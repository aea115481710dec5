"""List, read, save, upload, download, rename and delete a workspace's files."""

import posixpath
import sys
from pathlib import Path
from typing import BinaryIO

import click

from cogward_cli.client import connect, path, workspace_option
from cogward_cli.main import OPTIONS
from cogward_cli.output import say, table
from cogward_proto.errors import RefusedError


def _files(workspace: str, *more: str) -> str:
    return path("workspaces", workspace, "files", *more)


def _download(workspace: str, file: str, into: BinaryIO) -> None:
    with connect().stream("GET", _files(workspace, "bytes"), {"path": file}) as response:
        into.writelines(response.iter_bytes())


@click.group()
def command() -> None:
    pass


@command.command("list")
@click.argument("folder", default=".")
@workspace_option
def list_files(folder: str, workspace: str) -> None:
    """List a folder."""
    entries = connect().items(_files(workspace), path=folder)
    columns = {"name": "name", "kind": "kind", "size": "size", "modified": "modified_at"}
    table(entries, columns, "The folder is empty.")


@command.command()
@click.argument("file")
@workspace_option
def read(file: str, workspace: str) -> None:
    """Print a file. With --json, also the version that `save` needs."""
    if not OPTIONS.json and not sys.stdout.isatty():
        _download(workspace, file, sys.stdout.buffer)
        return
    found = connect().get(_files(workspace, "text"), path=file)
    if found["text"] is None and not OPTIONS.json:
        raise RefusedError("invalid", f"{file} is not text, or is too large; use `cogward files download`")
    say((found["text"] or "").removesuffix("\n"), found)


@command.command()
@click.argument("file")
@click.option("--version", help="The version that you read. Leave it out for a new file.")
@workspace_option
def save(file: str, version: str | None, workspace: str) -> None:
    """Save standard input as a file, unless the file has changed since you read it."""
    try:
        text = sys.stdin.buffer.read().decode()
    except UnicodeDecodeError:
        raise RefusedError("invalid", "the input is not UTF-8 text; use `cogward files upload`") from None
    saved = connect().put(_files(workspace, "text"), {"text": text, "version": version}, path=file)
    say(f"Saved {file}.", saved)


@command.command()
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("file", required=False)
@click.option("--overwrite", is_flag=True, help="Replace a file of that name.")
@workspace_option
def upload(source: Path, file: str | None, overwrite: bool, workspace: str) -> None:
    """Copy a local file into the workspace: as FILE, or into it if it ends with a slash."""
    file = file if file and not file.endswith("/") else f"{file or ''}{source.name}"
    params = {"path": file, "overwrite": overwrite}
    with (
        source.open("rb") as body,
        connect().stream("PUT", _files(workspace, "bytes"), params, content=body) as reply,
    ):
        reply.read()
        say(f"Uploaded {file}.", reply.json())


@command.command()
@click.argument("file")
@click.argument("target", default=".", type=click.Path(path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace a local file of that name.")
@workspace_option
def download(file: str, target: Path, overwrite: bool, workspace: str) -> None:
    """Copy a file from the workspace."""
    target = target / posixpath.basename(file) if target.is_dir() else target
    if target.exists() and not overwrite:
        raise RefusedError("conflict", f"{target} exists; give another name, or --overwrite")
    draft = target.with_name(f".{target.name}.part")
    try:
        with draft.open("wb") as into:
            _download(workspace, file, into)
        draft.replace(target)
    except OSError as error:
        raise RefusedError("invalid", f"cannot write {target}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
    say(f"Downloaded {target}.", {"path": str(target)})


@command.command()
@click.argument("file")
@click.argument("to")
@workspace_option
def rename(file: str, to: str, workspace: str) -> None:
    """Rename or move a file or folder."""
    say(f"Renamed {file} to {to}.", connect().post(_files(workspace, "rename"), {"path": file, "to": to}))


@command.command()
@click.argument("folder")
@workspace_option
def mkdir(folder: str, workspace: str) -> None:
    """Make a folder."""
    say(f"Made {folder}.", connect().post(_files(workspace, "folders"), {"path": folder}))


@command.command()
@click.argument("file")
@click.option("-r", "--recursive", is_flag=True, help="Delete a folder with all that it holds.")
@workspace_option
def delete(file: str, recursive: bool, workspace: str) -> None:
    """Delete a file or folder."""
    done = connect().delete(_files(workspace), path=file, recursive=recursive)
    say(f"Deleted {file}. To get it back: cogward undo {done['run_id']}", done)
