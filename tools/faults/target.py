"""The install under test, with each service in a process of its own, and the faults that befall it."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from cable import Cable

from cogward_cli.embedded.children import Child
from cogward_cli.embedded.nats import private_nats
from cogward_cli.embedded.postgres import private_postgres
from cogward_proto.subjects import SERVICES
from cogward_settings.keys import NATS_LOGINS
from cogward_settings.settings import Settings
from harness.model import ScriptedModel
from harness.server import Server

_DISK = "512m"


class Target:
    def __init__(
        self, server: Server, children: dict[str, Child], cables: dict[str, Cable], disk: Path | None
    ) -> None:
        self.server, self._children, self._cables, self._disk = server, children, cables, disk
        self.faults: Counter[str] = Counter()

    def _process(self, name: str) -> psutil.Process:
        """Only ever a process that this program started, or that its `cogward up` did."""
        parent = psutil.Process() if name in self._children else psutil.Process(self.server.process.pid)
        pid = self._children[name].process.pid if name in self._children else self.server.pid(name)
        for child in parent.children():
            if child.pid == pid:
                return child
        raise psutil.NoSuchProcess(pid)

    def _pause(self, name: str, seconds: float) -> None:
        first = self._process(name)
        frozen = [first, *first.children()] if name == "postgres" else [first]
        try:
            for process in frozen:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
            time.sleep(seconds)
        finally:
            for process in frozen:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def _fill_disk(self, seconds: float) -> None:
        filler = self._disk / "filler"
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
        time.sleep(seconds)
        filler.unlink(missing_ok=True)

    def strike(self, dice: random.Random) -> None:
        kind = dice.choices(["kill", "restart", "pause", "cut", "full disk"], [8, 3, 4, 4, bool(self._disk)])[
            0
        ]
        name = dice.choice([*SERVICES, "runner", "runner-2", "executor", "postgres", "nats"])
        seconds = dice.choice([0.3, 1, 1, 7])  # The longest outlasts a lease.
        try:
            if kind == "cut":
                self._cables[name := dice.choice(list(self._cables))].cut()
            elif kind == "full disk":
                self._fill_disk(min(seconds, 2))
            elif kind == "pause":
                self._pause(name, seconds)
            else:
                self._process(name).send_signal(signal.SIGKILL if kind == "kill" else signal.SIGINT)
        except (psutil.NoSuchProcess, IndexError):
            return  # It is still down from an earlier fault.
        self.faults[kind] += 1


def _keep_alive(children: dict[str, Child], stop: threading.Event) -> None:
    """A child ends with the thread that started it, so this one thread starts them all, and stops them."""
    while not stop.is_set():
        for child in children.values():
            with suppress(OSError):
                child.revive()
        stop.wait(0.1)
    for child in children.values():
        child.stop(30)


@contextmanager
def running(folder: Path, model: ScriptedModel, programs: Path, *, plant: bool) -> Iterator[Target]:
    with ExitStack() as stack:
        disk = folder / "disk"
        disk.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", f"size={_DISK}", "tmpfs", disk]
        small = os.geteuid() == 0 and subprocess.run(mount, check=False).returncode == 0
        if small:
            stack.callback(subprocess.run, ["umount", "--lazy", disk], check=False)
        else:
            print("No small disk could be mounted, which takes root, so none will fill.", file=sys.stderr)
        servers = Settings(data=str(disk / "servers"))
        for name in ("run", "logs"):
            (servers.data_folder / name).mkdir(parents=True)
        children, cables, env = {}, {}, {}
        for name, variable, make in (
            ("postgres", "DATABASE_URL", private_postgres),
            ("nats", "NATS_URL", private_nats),
        ):
            children[name], url = make(servers)
            cables[name] = Cable(port := urlsplit(url).port)
            env[f"COGWARD_{variable}"] = url.replace(f":{port}", f":{cables[name].port}")
        children["postgres"].command += ["--max_wal_size=64MB", "--min_wal_size=32MB"]
        env |= {f"COGWARD_{name.upper()}": servers.needed_secret(name) for name in NATS_LOGINS.values()}
        if plant:
            env["PYTHONPATH"] = str(Path(__file__).with_name("planted"))
        stop = threading.Event()
        keeper = threading.Thread(target=_keep_alive, args=(children, stop))
        keeper.start()
        stack.callback(keeper.join)
        stack.callback(stop.set)
        config = {"audit": {"path": str(disk / "audit.jsonl")}, "sandboxes": {"programs": [str(programs)]}}
        server = Server(folder, model, config, ["--split", "--runners", "2"], env)
        server.data = disk / "data"
        stack.callback(server.stop)
        yield Target(server.start(), children, cables, disk if small else None)
