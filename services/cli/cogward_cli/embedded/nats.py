"""A private nats-server on loopback, with a generated login for each service."""

import json

from cogward_bus.logins import authorization
from cogward_cli.embedded import programs
from cogward_cli.embedded.children import Child, free_port
from cogward_settings.keys import NATS_LOGINS, ensure_secret, write_private
from cogward_settings.settings import Settings


def private_nats(settings: Settings) -> tuple[Child, str]:
    """The child, not yet started, and its URL."""
    if (program := programs.find("nats-server")) is None:
        raise programs.missing("nats-server")
    passwords = {service: ensure_secret(settings, name) for service, name in NATS_LOGINS.items()}
    listen, config = f"127.0.0.1:{free_port()}", settings.run_folder / "nats.conf"
    write_private(config, json.dumps({"listen": listen, "authorization": authorization(passwords)}, indent=1))
    log = settings.data_folder / "logs" / "nats.log"
    return Child(
        "nats", [program, "-c", str(config)], settings.run_folder, log, {"env": {}}
    ), f"nats://{listen}"
