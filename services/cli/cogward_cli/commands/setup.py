"""Install the programs that Cogward needs, with apt or Homebrew."""

import click

from cogward_cli import local
from cogward_cli.embedded import programs, sandbox_image
from cogward_cli.output import say
from cogward_proto.errors import RefusedError


@click.command()
@click.option("--quiet", is_flag=True, help="Say nothing unless something is missing.")
@click.option(
    "--sandbox-image",
    "image",
    is_flag=True,
    help="Build the Docker sandbox's image, even if it exists or bubblewrap is installed.",
)
@click.option(
    "--build-arg", multiple=True, metavar="NAME=VALUE", help="For that image, such as BASE=ubuntu:24.04."
)
def command(quiet: bool, image: bool, build_arg: tuple[str, ...]) -> None:
    settings = local.settings()
    if absent := programs.absent(settings):
        programs.install(absent)
    if left := programs.absent(settings):
        names = " and ".join(program.name for program in left)
        raise RefusedError("unavailable", f"{names} could not be installed; see the message above")
    packages = [program.package for program in absent]
    if image or sandbox_image.is_wanted(settings):
        sandbox_image.build(settings, build_arg)
        packages.append(f"the image {settings.sandboxes.image}")
    if packages or not quiet:
        say(
            f"Installed {', '.join(packages)}." if packages else "Nothing is missing.",
            {"installed": packages},
        )
