"""Each module has a server whose services die if they pass a memory cap. Each test must leave it whole."""

import asyncio
import resource
import sys
from pathlib import Path

import pytest

from cogward_executor.sandbox import cgroups
from cogward_proto.limits import MIB
from cogward_proto.subjects import SERVICES
from cogward_settings.sandbox import GearCeilings
from harness.api import unique
from harness.floods import Flooder

CAP_MB = 768


@pytest.fixture(scope="module")
def flooder():
    with Flooder() as running:
        yield running
        running.shutdown()


def _config(url):
    program = {"command": sys.executable, "args": [str(Path(__file__).with_name("flooding_server.py"))]}
    return {
        "terminal": True,
        "egress": True,
        "search": {"engines": ["searxng"], "searxng": {"url": url}},
        "oidc": {"issuer": url, "allowed_groups": ["*"]},
        "mcp": {"servers": {"program": program | {"network": False}, "remote": {"url": url}}},
    }


@pytest.fixture(scope="module")
def server(start_server, flooder, model):
    server, parents, group = start_server(_config(flooder.url)), cgroups.writable_parents(), unique("capped")
    names = SERVICES if "--split" in server.flags else ["services"]
    server.capped = {name: server.pid(name) for name in names}
    for pid in server.capped.values():
        if parents:
            both = {name: parents[name] for name in ("memory", "pids")}
            cgroups.confine(both, group, GearCeilings(memory_mb=CAP_MB, processes=4096), pid)
        else:  # This also counts threads' stacks and other memory that is never touched.
            resource.prlimit(pid, resource.RLIMIT_DATA, (2 * CAP_MB * MIB,) * 2)
    server.earlier = server.workspace().run(model.script("Kept."))
    yield server
    server.stop()
    asyncio.run(cgroups.remove(parents, group))


@pytest.fixture
def unharmed(server, model):
    logged = server.log.stat().st_size
    yield
    assert {name: server.pid(name) for name in server.capped} == server.capped, "a service died"
    assert server.api.wait(server.earlier) == server.earlier
    assert server.workspace().run(model.script("Served."))["output"] == "Served."
    assert b"Traceback" not in server.log.read_bytes()[logged:]
