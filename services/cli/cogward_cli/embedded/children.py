"""A child process that is started again when it dies, and does not outlive its parent."""

import ctypes
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from cogward_cli.embedded import logs

_PR_SET_PDEATHSIG = 1


def free_port(wanted: int = 0) -> int:
    with socket.create_server(("127.0.0.1", wanted)) as listener:
        return int(listener.getsockname()[1])


def end_leftovers(run_folder: Path) -> None:
    """End the children of an earlier `cogward up` that was killed. The start time tells them from strangers."""
    for file in run_folder.glob("*.pid"):
        with suppress(psutil.Error, ValueError):
            pid, born = file.read_text("utf-8").split()
            process = psutil.Process(int(pid))
            if abs(process.create_time() - float(born)) < 2 and process.status() != psutil.STATUS_ZOMBIE:
                process.send_signal(signal.SIGINT)
                if psutil.wait_procs([process], 5)[1]:
                    process.kill()


@dataclass
class Child:
    name: str
    command: list[str]
    run_folder: Path
    log: Path | None = None  # With none, it writes to our own standard error.
    options: dict[str, Any] = field(default_factory=dict)
    stopped_by: int = signal.SIGTERM
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0
    quick_deaths: int = 0

    def start(self) -> None:
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        with ExitStack() as files:
            output = files.enter_context(self.log.open("ab")) if self.log else sys.stderr
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C reaches only us, and we stop the children in order.
                preexec_fn=(lambda: prctl(_PR_SET_PDEATHSIG, int(self.stopped_by))) if prctl else None,  # noqa: PLW1509
                **self.options,
            )
        self.started_at = time.monotonic()
        born = psutil.Process(self.process.pid).create_time()
        (self.run_folder / f"{self.name}.pid").write_text(f"{self.process.pid} {born}", "utf-8")

    @property
    def dead(self) -> bool:
        return self.process is None or self.process.poll() is not None

    def revive(self) -> bool:
        """Start it again if it is dead, after a pause that grows while it keeps dying."""
        lived = time.monotonic() - self.started_at
        if not self.dead or lived < min(0.1 * 2**self.quick_deaths, 3):
            return False
        self.quick_deaths = min(self.quick_deaths + 1, 10) if lived < 5 else 0
        self.start()
        return True

    def stop(self, seconds: float) -> None:
        if self.process is None or self.dead:
            return
        self.process.send_signal(self.stopped_by)
        self.process.send_signal(signal.SIGCONT)
        try:
            self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def last_words(self) -> str:
        return logs.last_words(self.log) if self.log else "see its message above"
