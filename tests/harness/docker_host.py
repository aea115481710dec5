"""Where the Docker engine publishes its ports."""

import ctypes
import os
from contextlib import contextmanager
from pathlib import Path

from harness.terminals import docker_image

_NEW_NET = 0x40000000


def _enter(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _NEW_NET):
        raise OSError(ctypes.get_errno(), f"cannot enter {namespace.name}")


@contextmanager
def on_the_engines_host():
    """Moves this thread, and what it starts, to the network namespace that TEST_DOCKER_NETNS names, if any."""
    docker_image()
    if not (name := os.environ.get("TEST_DOCKER_NETNS")):
        yield
        return
    with Path("/proc/thread-self/ns/net").open() as own, Path("/run/netns", name).open() as theirs:
        _enter(theirs)
        try:
            yield
        finally:
            _enter(own)
