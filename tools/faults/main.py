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

from checker import marks_of, violations
from clients import GEAR, MARK, Client
from target import running

from harness.model import ScriptedModel
from harness.server import Server


def _clients(server: Server, model: ScriptedModel, seed: int, count: int) -> list[Client]:
    gear = server.api.post(
        "/gears", {"name": "echo", "description": "Echoes.", "runtime": "python", "code": GEAR}
    )
    server.api.post("/gears/echo/approve", {"digest": gear["digest"]})
    clients = []
    for n in range(count):
        workspace = server.workspace(server.client(server.token))
        (workspace.root / "mark.py").write_text(MARK)
        workspace.add_agent("worker")
        server.api.post(f"{workspace.path}/gears", {"gear": "echo"})
        clients.append(Client(workspace, model, random.Random(f"{seed} {n}")))
    return clients


def _chaos(folder: Path, options: argparse.Namespace) -> dict:
    dice, stop = random.Random(options.seed), threading.Event()
    with ScriptedModel() as model, running(folder, model, plant=options.plant) as target:
        model.handle_error = lambda *_: None  # Runners die in mid-request.
        clients = _clients(target.server, model, options.seed, options.clients)
        threads = [threading.Thread(target=client.work, args=(stop,), daemon=True) for client in clients]
        for thread in threads:
            thread.start()
        while target.faults.total() < options.faults or not any(c.error or marks_of(c) for c in clients):
            time.sleep(dice.uniform(0, 2 * options.pause))
            if target.faults.total() < options.faults:
                target.strike(dice)
        stop.set()
        for thread in threads:
            thread.join()
        time.sleep(3)  # A service that was told to restart has gone by now.
        target.server.await_ready()
        found = list(violations(target.server, clients))
        outcomes = target.server.sql("""select data->>'outcome', count(*) from log.events
            where type = 'call.finished.v1' group by 1""")
        return {
            "faults": target.faults,
            "runs": Counter(dict(target.server.sql("select ending, count(*) from runner.runs group by 1"))),
            "calls": dict(outcomes),
            "side_effects": sum(marks_of(client).total() for client in clients),
            "violations": found,
        }


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/chaos", description=__doc__)
    parser.add_argument("--faults", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--clients", type=int, default=6)
    parser.add_argument("--pause", type=float, default=1.2, help="mean seconds between faults")
    parser.add_argument(
        "--plant", action="store_true", help="plant a fault in Cogward, which the checker must catch"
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
