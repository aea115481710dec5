"""A private nats-server on loopback, with a generated login for each service."""

import json
import secrets

from cogward_bus.logins import authorization
from cogward_cli.embedded import logs, programs
from cogward_cli.embedded.children import Child, free_port
from cogward_settings.keys import NATS_LOGINS, write_private
from cogward_settings.settings import Settings


def private_nats(settings: Settings) -> tuple[Child, str]:
    """The child, not yet started, and its URL."""
    if (program := programs.find("nats-server")) is None:
        raise programs.missing("nats-server")
    for name in NATS_LOGINS.values():  # They end with this server, so no given nats_url is tried with them.
        write_private(settings.run_folder / name, secrets.token_hex(32))
    passwords = {service: settings.needed_secret(name) for service, name in NATS_LOGINS.items()}
    listen, config = f"127.0.0.1:{free_port()}", settings.run_folder / "nats.conf"
    write_private(config, json.dumps({"listen": listen, "authorization": authorization(passwords)}, indent=1))
    log = logs.folder(settings) / "nats.log"
    # One thread carries all that one machine can send, and a second only adds wake-ups: a quarter of a turn.
    options = {"env": {"GOMAXPROCS": "1"}}
    return Child("nats", [program, "-c", str(config)], settings.run_folder, log, options), f"nats://{listen}"
