"""Start Cogward on this machine, with its own Postgres and NATS."""

import click

from cogward_cli import local
from cogward_cli.embedded import programs
from cogward_cli.embedded.supervisor import Supervisor
from cogward_cli.output import at_terminal, say
from cogward_settings.settings import Settings


def _announce(server: Supervisor) -> None:
    url, data = server.settings.url, server.settings.data_folder
    link = (server.request("POST", "/api/v1/sign-in-links") or {}).get("url")
    lines = [f"Cogward is ready at {url}, with its data in {data}.", f"Sign in, once: {link}" if link else ""]
    say("\n".join(filter(None, lines)), {"url": url, "data": str(data), "sign_in": link})


def _offer_to_install(settings: Settings) -> None:
    absent = programs.absent(settings)
    if at_terminal() and any(program.needed for program in absent):
        packages = ", ".join(program.package for program in absent)
        if click.confirm(f"Install the missing packages ({packages})?", default=True, err=True):
            programs.install(absent)


@click.command()
@click.option("--listen", metavar="HOST:PORT", help="Where to serve. [default: 127.0.0.1:8710]")
@click.option(
    "--database-url", metavar="URL", help="Use this Postgres. COGWARD_DATABASE_URL keeps it out of `ps`."
)
@click.option("--nats-url", metavar="URL", help="Use this NATS. COGWARD_NATS_URL keeps it out of `ps`.")
@click.option("--split", is_flag=True, help="Give each service a process of its own.")
@click.option("--runners", type=click.IntRange(1, 64), default=1, help="How many runner processes.")
@click.option("--while-used", is_flag=True, hidden=True)
def command(split: bool, runners: int, while_used: bool, **flags: str | None) -> None:
    settings = local.settings(**flags)
    _offer_to_install(settings)
    Supervisor(settings, split=split, runners=runners, while_used=while_used).run(_announce)
