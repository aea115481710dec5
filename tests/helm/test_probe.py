"""The scripts by which a sandbox pod tells whether its network is blocked, against listeners of the test's."""

import socket
import subprocess

from cogward_executor.sandbox.kubernetes import scripts


def said(script):
    return subprocess.run(["bash", "-c", f"{script}\nprintf next"], capture_output=True, check=True).stdout


def test_a_pod_that_reaches_the_listener_goes_no_further():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert said(scripts.probe(listener.getsockname(), tries=2)) == scripts.REACHES
        assert said(scripts.control(listener.getsockname())) == scripts.READY


def test_a_pod_that_is_turned_away_goes_on():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))

        assert said(scripts.probe(closed.getsockname())) == b"next"


def test_a_pod_whose_packets_are_dropped_goes_on():
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as full,
        socket.create_connection(full.getsockname()),
    ):
        assert said(scripts.probe(full.getsockname(), tries=1)) == b"next"
