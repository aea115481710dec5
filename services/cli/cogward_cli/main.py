"""The entry point. It imports little, so that `--help` is instant."""

import importlib
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from cogward_proto.errors import Code, RefusedError, did_you_mean

_COMMANDS = Path(__file__).parent / "commands"

FAILED, WAITING, CANCELLED = 1, 3, 130  # How a run ended.
INCOMPLETE = 8  # A backup was written, and lacks some files.
EXIT_CODES: dict[Code, int] = {
    "internal": 1,
    "invalid": 2,
    "too_large": 2,
    "unauthenticated": 4,
    "forbidden": 4,
    "not_found": 5,
    "conflict": 6,
    "busy": 7,
    "unavailable": 7,
}


@dataclass
class Options:
    """The options that every command takes, before or after its name."""

    config: str | None = None
    data: str | None = None
    log_level: str | None = None
    debug: bool = False
    json: bool = False


OPTIONS = Options()


def _remember(_: click.Context, option: click.Parameter, value: object) -> None:
    if value:
        setattr(OPTIONS, str(option.name), value)


def _with_shared_options(command: click.Command) -> click.Command:
    shared: dict[str, dict[str, Any]] = {
        "--config": {"metavar": "FILE", "help": "The config file. [default: config.yaml in the data folder]"},
        "--data": {"metavar": "DIR", "help": "The data folder. [default: ~/.cogward]"},
        "--log-level": {"metavar": "LEVEL", "help": "DEBUG, INFO, WARNING or ERROR."},
        "--json": {"is_flag": True, "help": "Print JSON."},
        "--debug": {"is_flag": True, "help": "Show tracebacks."},
    }
    taken = {flag for parameter in command.params for flag in parameter.opts}
    for flag in (flag for flag in shared if flag not in taken):
        command.params.append(
            click.Option([flag], expose_value=False, is_eager=True, callback=_remember, **shared[flag])
        )
    for inner in getattr(command, "commands", {}).values():
        _with_shared_options(inner)
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:  # noqa: ARG002
        return sorted(file.stem for file in _COMMANDS.glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in (names := self.list_commands(ctx)):
            raise click.UsageError(f"there is no command {cmd_name!r}{did_you_mean(cmd_name, names)}")
        module = importlib.import_module(f"cogward_cli.commands.{cmd_name}")
        module.command.name = cmd_name
        module.command.help = module.command.help or module.__doc__
        return _with_shared_options(module.command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        first_lines = {
            n: (_COMMANDS / f"{n}.py").read_text("utf-8").partition("\n")[0] for n in self.list_commands(ctx)
        }
        with formatter.section("Commands"):
            formatter.write_dl([(name, line.strip('"')) for name, line in first_lines.items()])


@click.group(
    cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(None, "-v", "--version", package_name="cogward", message="cogward %(version)s")
@click.option("--tui", is_flag=True, help="Open the terminal UI, as `cogward` alone does at a terminal.")
@click.pass_context
def cogward(context: click.Context, tui: bool) -> None:
    """Teams of AI agents, under rules that people can check."""
    if context.invoked_subcommand is not None:
        return
    if tui or (sys.stdin.isatty() and sys.stdout.isatty()):
        importlib.import_module("cogward_cli.commands.tui").command.main([], standalone_mode=False)
    else:
        click.echo(context.get_help())


def runnable(advice: str) -> str:
    """Advice whose commands work as printed, where this program is not the `cogward` on PATH."""
    own, found = Path(sys.argv[0]).absolute(), shutil.which("cogward")
    if own.name != "cogward" or (found and os.path.realpath(found) == os.path.realpath(own)):
        return advice
    return re.sub(r"(?:(?<=`)|(?<=: ))cogward(?= [a-z])", lambda _: shlex.quote(str(own)), advice)


def _fail(message: str, status: int) -> int:
    message = runnable(message)
    click.echo(
        "cogward: " + " ".join("".join(c if c.isprintable() else " " for c in message).split()), err=True
    )
    return status


def _status() -> int:
    try:
        return _with_shared_options(cogward).main(prog_name="cogward", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        return _fail(f"{error.format_message().rstrip('.')} (see --help)", error.exit_code)
    except click.Abort:
        return CANCELLED
    except Exception as error:
        if OPTIONS.debug:
            raise
        if isinstance(error, RefusedError):
            return _fail(error.message, EXIT_CODES[error.code])
        return _fail(f"{type(error).__name__}: {error}; run again with --debug for the traceback", FAILED)


def main() -> None:
    # httpx loads its own command line if it can, and rich with it: a quarter of a command's time.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    sys.exit(_status())
