"""Make the secrets of an install whose services run apart, as in compose or Kubernetes."""

import json
from pathlib import Path
from urllib.parse import quote

import click

from cogward_bus.logins import authorization
from cogward_cli import local
from cogward_cli.output import say
from cogward_proto.subjects import SERVICES
from cogward_settings.keys import KEYS, NATS_LOGINS, POSTGRES_LOGINS, ensure_secret, write_private
from cogward_settings.settings import Settings

_OWNER = "postgres_password"


@click.group()
def command() -> None:
    pass


def _nats_config(settings: Settings) -> str:
    passwords = {service: settings.needed_secret(name) for service, name in NATS_LOGINS.items()}
    return f"authorization: {json.dumps(authorization(passwords), indent=1, ensure_ascii=False)}\n"


def _shares(keys: bool) -> dict[str, list[str]]:
    """The secrets of each folder."""
    shares: dict[str, list[str]] = {"postgres": [_OWNER], "migrate": list(POSTGRES_LOGINS.values())}
    for service in SERVICES:
        logins = [names[service] for names in (NATS_LOGINS, POSTGRES_LOGINS) if service in names]
        shares[service] = [*logins, *(KEYS.get(service, ()) if keys else ())]
    return shares


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--postgres",
    default="postgres:5432/cogward",
    show_default=True,
    metavar="HOST:PORT/DATABASE",
    help="Where the owner, `cogward`, signs in.",
)
@click.option("--keys/--no-keys", default=True, help="Without keys, a restore can still bring its own.")
def generate(folder: Path, postgres: str, keys: bool) -> None:
    """Fill FOLDER/all with what it lacks, and give each service, Postgres and NATS a folder with only its own.

    Run it at each upgrade: NATS's permissions follow the code.
    """
    settings = local.settings(secrets_dir=folder / "all")
    shares = {
        holder: {name: ensure_secret(settings, name) for name in names}
        for holder, names in _shares(keys).items()
    }
    url = f"postgresql://cogward:{quote(shares['postgres'][_OWNER], safe='')}@{postgres}"
    shares["migrate"]["database_url"] = url
    shares |= {"all": {"database_url": url}, "nats": {"authorization.conf": _nats_config(settings)}}
    for holder, share in shares.items():
        for name, value in share.items():
            write_private(folder / holder / name, value)
    say(
        f"The secrets are in {folder}.",
        {"folders": {holder: list(share) for holder, share in shares.items()}},
    )


@command.command()
@click.argument("file", default="-", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def nats(file: Path) -> None:
    """Write the `authorization` block for nats-server to include, from the secrets nats_<service>."""
    config = _nats_config(local.settings())
    if str(file) == "-":
        click.echo(config, nl=False)
    else:
        write_private(file, config)
        say(f"Wrote {file}.", {"file": str(file)})
