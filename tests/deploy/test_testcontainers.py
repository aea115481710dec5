"""The log's and the bus's own tests, against a Postgres and a NATS that testcontainers starts."""

import os
import subprocess

import pytest
from testcontainers.core.config import ConnectionMode, testcontainers_config
from testcontainers.core.container import DockerContainer
from testcontainers.core.wait_strategies import LogMessageWaitStrategy

from audit.test_log import *  # noqa: F403
from core.test_bus import *  # noqa: F403
from harness import images
from harness.model import ScriptedModel
from harness.networks import on_the_engines_host
from harness.server import COGWARD, Server, clean_environment

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


@pytest.fixture(scope="module")
def model():
    with on_the_engines_host(), ScriptedModel() as running:
        yield running
        running.shutdown()


@pytest.fixture(scope="module")
def server(model, tmp_path_factory):
    testcontainers_config.ryuk_disabled = True  # Its image would need a registry.
    testcontainers_config.tc_host_override = "127.0.0.1"
    testcontainers_config.connection_mode_override = ConnectionMode.docker_host
    folder = tmp_path_factory.mktemp("containers")
    subprocess.run([*COGWARD, "secrets", "generate", folder], env=clean_environment(), check=True)
    password = (folder / "postgres/postgres_password").read_text()
    postgres = DockerContainer(images.postgres(), env={"POSTGRES_PASSWORD": password}, ports=[5432])
    postgres.waiting_for(LogMessageWaitStrategy("ready to accept connections"))
    nats = DockerContainer(
        images.nats(), command="-c /secrets/authorization.conf", ports=[4222], user=os.getuid()
    )
    nats.with_volume_mapping(folder / "nats", "/secrets").waiting_for(
        LogMessageWaitStrategy("Server is ready")
    )

    def address(container, port):
        return f"{container.get_container_host_ip()}:{container.get_exposed_port(port)}"

    with postgres, nats:
        given = {
            "database_url": f"postgresql://postgres:{password}@{address(postgres, 5432)}/postgres",
            "nats_url": f"nats://{address(nats, 4222)}",
        }
        made = Server(folder, model, given)
        made.data.mkdir()
        (folder / "all/database_url").unlink()
        (folder / "all").rename(made.data / "secrets")
        try:
            yield made.start()
        finally:
            made.stop()


@pytest.fixture(scope="module")
def start_server(server):
    return lambda: server


def test_the_server_started_no_postgres_or_nats_of_its_own(server):
    assert not {"postgres.pid", "nats.pid"} & {path.name for path in (server.data / "run").iterdir()}
