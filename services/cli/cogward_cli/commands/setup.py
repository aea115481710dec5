"""Install the programs that Cogward needs, with apt or Homebrew."""

import click

from cogward_cli import local
from cogward_cli.embedded import programs
from cogward_cli.output import say
from cogward_proto.errors import RefusedError


@click.command()
@click.option("--quiet", is_flag=True, help="Say nothing unless something is missing.")
def command(quiet: bool) -> None:
    settings = local.settings()
    if absent := programs.absent(settings):
        programs.install(absent)
    if left := programs.absent(settings):
        names = " and ".join(program.name for program in left)
        raise RefusedError("unavailable", f"{names} could not be installed; see the message above")
    packages = [program.package for program in absent]
    if packages or not quiet:
        say(
            f"Installed {', '.join(packages)}." if packages else "Nothing is missing.",
            {"installed": packages},
        )
