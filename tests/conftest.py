import os

import pytest
from hypothesis import HealthCheck, settings

from harness.model import ScriptedModel
from harness.server import Server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model():
    with ScriptedModel() as running:
        yield running
        running.shutdown()


def _servers(tmp_path_factory, model):
    started = []

    def start(config=None, flags=(), env=None):
        started.append(Server(tmp_path_factory.mktemp("cogward"), model, config, flags, env))
        return started[-1].start()

    yield start
    for server in started:
        server.stop()


@pytest.fixture(scope="session")
def _session_servers(tmp_path_factory, model):
    yield from _servers(tmp_path_factory, model)


@pytest.fixture(scope="module")
def start_server(tmp_path_factory, model):
    """For a config or a fault that the shared server cannot have. What it starts lasts for the module."""
    yield from _servers(tmp_path_factory, model)


@pytest.fixture(scope="session")
def server(_session_servers):
    """Shared by all tests, each of which works in a workspace of its own."""
    return _session_servers({"terminal": True})


@pytest.fixture
def api(server):
    return server.api


@pytest.fixture
def workspace(server):
    return server.workspace()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has every rig, so there a skip means that something is no longer tested."""
    report = yield
    if report.skipped and os.environ.get("TEST_NO_SKIPS") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
    return report
