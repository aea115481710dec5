import socket
import threading
from contextlib import contextmanager

import psutil
import pytest

from cogward_proto.limits import MAX_STALL
from cogward_proto.runs import MAX_QUEUED
from harness.api import eventually
from harness.model import Reply, call


@pytest.mark.slow
def test_a_busy_workspace_gets_429_and_starves_no_other(start_server, model):
    server, gate = start_server({"runs": {"active": 5}}), threading.Event()
    busy, other = server.workspace(), server.workspace()
    prompt = model.script(Reply("Held.", gate=gate))
    try:
        replies = [
            server.api.http.post(f"{busy.path}/runs", json={"input": prompt}) for _ in range(MAX_QUEUED + 5)
        ]

        assert {reply.status_code for reply in replies[:-1]} == {201}
        assert (replies[-1].status_code, replies[-1].headers["retry-after"]) == (429, "1")
        assert other.run(model.script("Served."))["output"] == "Served."
    finally:
        gate.set()
    assert eventually(lambda: server.api.wait(replies[-2].json())["status"] == "succeeded", 90)


@contextmanager
def stalled_watcher(server, workspace, model):
    """A run with far more to show than the sockets can hold, and the port of a watcher that never reads."""
    (workspace.root / "big").write_text(("x" * 99 + "\n") * 2000)
    gate, api = threading.Event(), workspace.api
    run = workspace.start(model.script(Reply("Reading.", [call("read_file", path="big")] * 60, gate=gate)))
    host, port = server.url.removeprefix("http://").split(":")
    with socket.create_connection((host, int(port))) as stalled:
        stalled.sendall(
            f"GET /api/v1/runs/{run['id']}/stream HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {api.token}\r\n"
            "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
        )
        assert stalled.recv(12) == b"HTTP/1.1 101"
        gate.set()
        yield run, stalled.getsockname()[1]


def test_a_watcher_that_never_reads_holds_up_neither_its_run_nor_others(server, workspace, model, api):
    with stalled_watcher(server, workspace, model) as (run, _):
        assert api.wait(run)["finished_at"]
        assert workspace.run(model.script("Served."))["output"] == "Served."


@pytest.mark.slow
def test_the_gateway_lets_go_of_a_watcher_that_never_reads(server, workspace, model):
    def holds(port):
        processes = psutil.Process(server.process.pid).children()
        return any(c.raddr and c.raddr.port == port for p in processes for c in p.net_connections())

    with stalled_watcher(server, workspace, model) as (_, port):
        assert holds(port)
        eventually(lambda: not holds(port), 2 * MAX_STALL)
