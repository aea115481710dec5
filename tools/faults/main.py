"""Runs seeded, mixed work while services, NATS and Postgres fail, then checks every promise."""

import argparse
import json
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from checker import tried, violations
from clients import Client
from marks import Marks
from target import running

from harness.gears import approve, write_gear
from harness.model import ScriptedModel
from harness.server import Server

# After the last fault, work goes on for up to so many seconds, until each promise was tried so many times.
_TO_TRY_EVERYTHING, _EACH = 180, 4


def _clients(server: Server, model: ScriptedModel, marks: Marks, seed: int, count: int) -> list[Client]:
    schema = {"properties": {"words": {"type": "array"}}}
    for name in ("mark", "stray"):
        approve(server.api, write_gear(server.api, marks.script.read_text(), name=name, schema=schema))
    return [
        Client(server, server.client(server.token), model, marks, random.Random(f"{seed} {n}"))
        for n in range(count)
    ]


def _is_enough(clients: list[Client], marks: Marks, since: float) -> bool:
    late = time.monotonic() > since + _TO_TRY_EVERYTHING
    return late or any(client.error for client in clients) or min(tried(clients, marks).values()) >= _EACH


def _chaos(folder: Path, options: argparse.Namespace) -> dict:
    dice, stop, marks = random.Random(options.seed), threading.Event(), Marks(folder / "marks")
    with ScriptedModel() as model, running(folder, model, marks.folder, plant=options.plant) as target:
        model.handle_error = lambda *_: None  # Runners die in mid-request.
        clients = _clients(target.server, model, marks, options.seed, options.clients)
        threads = [threading.Thread(target=client.work, args=(stop,), daemon=True) for client in clients]
        for thread in threads:
            thread.start()
        while target.faults.total() < options.faults:
            time.sleep(dice.uniform(0, 2 * options.pause))
            target.strike(dice)
        last_fault = time.monotonic()
        while not _is_enough(clients, marks, last_fault):
            time.sleep(0.5)
        stop.set()
        for thread in threads:
            thread.join()
        time.sleep(3)  # A service that was told to restart has gone by now.
        target.server.await_ready()
        found = list(violations(target.server, clients, marks))
        found += [f"there were no {what}" for what, count in tried(clients, marks).items() if not count]
        outcomes = target.server.sql("""select data->>'outcome', count(*) from log.events
            where type = 'call.finished.v1' group by 1""")
        return {
            "faults": target.faults,
            "runs": Counter(dict(target.server.sql("select ending, count(*) from runner.runs group by 1"))),
            "calls": dict(outcomes),
            "tried": tried(clients, marks),
            "violations": found,
        }


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/chaos", description=__doc__)
    parser.add_argument("--faults", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--clients", type=int, default=6)
    parser.add_argument("--pause", type=float, default=1.2, help="mean seconds between faults")
    parser.add_argument(
        "--plant", action="store_true", help="plant faults in Cogward, which the checker must catch"
    )
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="cogward-chaos-"))
    report = _chaos(folder, options)
    print(json.dumps(report, indent=1))
    if report["violations"] and not options.plant:
        sys.exit(f"The services' log is {folder / 'server.log'}")
    shutil.rmtree(folder)
    sys.exit(bool(report["violations"]))


if __name__ == "__main__":
    main()
