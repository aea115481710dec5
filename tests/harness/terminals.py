"""A terminal, as a page uses it."""

import json
from contextlib import contextmanager, suppress

import psutil

from harness.api import unique


class Screen:
    def __init__(self, socket):
        self.socket, self.shown, self.exit = socket, b"", None

    def _receive(self):
        frame = self.socket.recv(30)
        if isinstance(frame, str):
            self.exit = json.loads(frame)
        else:
            self.shown += frame

    def expect(self, text):
        while text.encode() not in self.shown:
            assert not self.exit, (self.exit, self.shown)
            self._receive()

    def run(self, line):
        """Type a line, and wait until the shell has finished with it."""
        mark = unique("done")
        self.socket.send(f"{line}; echo {mark}-$((1 + 1))\n".encode())
        self.expect(f"{mark}-2")

    def ending(self):
        while not self.exit:
            self._receive()
        return self.exit


def open_terminal(workspace, api=None, **fields):
    return (api or workspace.api).post(f"{workspace.path}/terminals", fields)


@contextmanager
def attached(workspace, terminal, api=None):
    with (api or workspace.api).socket(f"{workspace.path}/terminals/{terminal['id']}/stream") as socket:
        yield Screen(socket)


def running_with(word):
    """The processes on this machine whose command line holds a word that the test made up."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if word in " ".join(process.cmdline()) else []
    return found
