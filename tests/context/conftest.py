import shlex
import sys

import pytest

from harness import contextd


@pytest.fixture(scope="module")
def contextverse(start_server, tmp_path_factory):
    """A server whose store is the stand-in for Contextverse."""
    folder = tmp_path_factory.mktemp("contextverse")
    program, space = folder / "contextd", folder / "space"
    program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", contextd.__file__])} "$@"\n')
    program.chmod(0o755)
    space.mkdir()
    (space / "config.yaml").touch()
    server = start_server(
        {"context": {"store": "contextverse", "contextd": str(program), "space": str(space)}}
    )
    server.program, server.space = program, space
    return server
