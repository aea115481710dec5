import socket
import threading

import pytest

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


def test_a_watcher_that_never_reads_holds_up_neither_its_run_nor_others(server, workspace, model, api):
    (workspace.root / "big").write_text(("x" * 99 + "\n") * 2000)
    gate = threading.Event()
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

        assert api.wait(run)["finished_at"]
        assert workspace.run(model.script("Served."))["output"] == "Served."
