"""Reaching a Docker engine's or a cluster's ports, where it has a network namespace of its own."""

import ctypes
import os
from contextlib import contextmanager, nullcontext
from pathlib import Path

from harness.images import docker_image

_NEW_NET = 0x40000000


def _enter(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _NEW_NET):
        raise OSError(ctypes.get_errno(), f"cannot enter {namespace.name}")


@contextmanager
def in_network(name):
    """Moves this thread alone, with the threads and processes that it starts."""
    with Path("/proc/thread-self/ns/net").open() as own, Path("/run/netns", name).open() as theirs:
        _enter(theirs)
        try:
            yield
        finally:
            _enter(own)


def on_the_engines_host():
    """The network namespace that TEST_DOCKER_NETNS names, if any."""
    docker_image()
    name = os.environ.get("TEST_DOCKER_NETNS")
    return in_network(name) if name else nullcontext()
